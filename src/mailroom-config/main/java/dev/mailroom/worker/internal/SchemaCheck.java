package dev.mailroom.worker.internal;

import com.fasterxml.jackson.databind.JsonNode;
import com.networknt.schema.Error;
import com.networknt.schema.ExecutionContext;
import com.networknt.schema.Schema;
import com.networknt.schema.regex.RegularExpression;
import com.networknt.schema.regex.RegularExpressions;
import dev.mailroom.Reject;
import dev.mailroom.internal.MeteredText;
import java.util.List;
import java.util.regex.Pattern;

/** Checks one body against a schema, within a limit on work that grows with the body's size. */
public final class SchemaCheck extends ExecutionContext {
  /** A step is one character that a pattern reads. */
  private static final long MIN_STEPS = 20_000_000;

  private static final long STEPS_FOR_A_CHARACTER = 500;
  private static final long STEPS_FOR_A_KEYWORD = 20;
  private static final int MAX_ERRORS = 1000;

  /** The validator expands a number to all its digits to compare or divide it. */
  private static final int LARGEST_EXPONENT = 1000;

  /** The validator passes no context to a pattern, so the pattern finds its check here. */
  private static final ThreadLocal<SchemaCheck> CURRENT = new ThreadLocal<>();

  private long stepsLeft;

  private SchemaCheck(Schema schema, int length) {
    super(schema.createExecutionContext().getExecutionConfig());
    this.stepsLeft = MIN_STEPS + STEPS_FOR_A_CHARACTER * length;
  }

  /** Returns the body's errors, or throws {@link Reject} if the check exceeds a limit. */
  public static List<Error> run(Schema schema, JsonNode body, int length) {
    checkNumbers(body);
    SchemaCheck check = new SchemaCheck(schema, length);
    CURRENT.set(check);
    try {
      schema.validate(check, body);
      return check.getErrors();
    } finally {
      CURRENT.remove();
    }
  }

  /** Compiles a regular expression whose work counts toward the limit of the current check. */
  public static RegularExpression pattern(String source) {
    Pattern pattern =
        Pattern.compile(
            RegularExpressions.replaceLongformCharacterProperties(
                RegularExpressions.replaceDollarAnchors(source)));
    return text -> {
      SchemaCheck check = CURRENT.get();
      CharSequence metered = check == null ? text : new MeteredText(text, () -> check.spend(1));
      return pattern.matcher(metered).find();
    };
  }

  private static void checkNumbers(JsonNode node) {
    if (node.isBigDecimal() && Math.abs((long) node.decimalValue().scale()) > LARGEST_EXPONENT) {
      throw new Reject(
          "the body has a number with an exponent past %s, which its schema cannot check"
              .formatted(LARGEST_EXPONENT));
    }
    node.forEach(SchemaCheck::checkNumbers);
  }

  @Override
  public void evaluationPathAddLast(String keyword) {
    spend(STEPS_FOR_A_KEYWORD);
    super.evaluationPathAddLast(keyword);
  }

  @Override
  public void addError(Error error) {
    if (getErrors().size() < MAX_ERRORS) {
      super.addError(error);
    }
  }

  private void spend(long steps) {
    stepsLeft -= steps;
    if (stepsLeft < 0) {
      throw new Reject(
          "checking the body against its schema takes too many steps; a pattern or a oneOf may be backtracking");
    }
  }
}
