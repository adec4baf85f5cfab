package dev.mailroom.pipeline.internal;

import static java.util.stream.Collectors.joining;

import dev.mailroom.internal.MeteredText;
import dev.mailroom.internal.Text;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import org.bson.BsonValue;

/**
 * A regular expression that Java and MongoDB's PCRE read alike. It may use literals, classes,
 * anchors, alternatives, groups that occur at most once, and repeats of a single character.
 */
public record Regex(Pattern pattern) {
  private static final String ESCAPE = "\\\\[dDwWsStnr\\p{Punct}]";
  private static final String MEMBER = "(?:(?!&&)[^\\p{Cntrl}\\[\\]\\\\^-])";
  private static final String CLASS =
      "\\[(?![:.=].*[:.=]])\\^?-?(?:%1$s(?:-%1$s)?|%2$s(?!-[^]]))+-?]".formatted(MEMBER, ESCAPE);
  private static final String ATOM = ESCAPE + "|" + CLASS + "|[^\\p{Cntrl}\\\\\\[\\](){}*+?^$|]";
  private static final String REPEAT = "(?:(?:[*+?]|\\{\\d{1,3}(?:,\\d{0,3})?})\\??)?";
  private static final Pattern TOKEN =
      Pattern.compile("\\G(?:(?:" + ATOM + ")" + REPEAT + "|\\((?:\\?:)?|\\)\\??|\\\\b|[\\^$|])");

  /** Replaces Java's word boundary, which unlike PCRE's also counts non-ASCII letters. */
  private static final String BOUNDARY = "(?:(?<=\\w)(?!\\w)|(?<!\\w)(?=\\w))";

  /** Compiles a string or a BSON pattern with extra options, or throws {@link NeedsServer}. */
  public static Regex of(BsonValue spec, String moreOptions) {
    String source =
        spec.isString() ? spec.asString().getValue() : spec.asRegularExpression().getPattern();
    String own = spec.isString() ? "" : spec.asRegularExpression().getOptions();
    String options = own + moreOptions;
    List<String> tokens =
        source.length() < 500
            ? TOKEN.matcher(source).results().map(MatchResult::group).toList()
            : List.of();
    boolean allKnown = String.join("", tokens).equals(source);
    boolean ignoresAsciiCase = options.equals("i") && source.chars().allMatch(c -> c < 128);
    try {
      if (allKnown && (options.isEmpty() || ignoresAsciiCase)) {
        String translated =
            tokens.stream().map(token -> token.equals("\\b") ? BOUNDARY : token).collect(joining());
        int flags = Pattern.UNIX_LINES | (ignoresAsciiCase ? Pattern.CASE_INSENSITIVE : 0);
        return new Regex(Pattern.compile(translated, flags));
      }
    } catch (PatternSyntaxException unbalanced) {
      // The server gets the pattern, and reports the error in its own words.
    }
    throw new NeedsServer("the regular expression /" + Text.oneLine(source) + "/" + options);
  }

  public boolean finds(String text, WorkBudget budget) {
    // PCRE treats the Kelvin sign and the long s as case variants of k and s.
    if ((pattern.flags() & Pattern.CASE_INSENSITIVE) != 0
        && (text.contains("\u212A") || text.contains("\u017F"))) {
      throw new NeedsServer("a match without case on an unusual letter");
    }
    return pattern.matcher(new MeteredText(text, () -> budget.spend(1))).find();
  }
}
