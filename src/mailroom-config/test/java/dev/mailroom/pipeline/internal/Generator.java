package dev.mailroom.pipeline.internal;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonValue;

/** Makes documents and stages from few names and awkward values, so that they meet often. */
final class Generator {
  private static final List<String> NAMES = List.of("a", "b", "c");
  private static final BsonArray SCALARS =
      BsonArray.parse(
          """
      [null, true, false, 0, 1, 2, -1, NumberLong(1), 1.0, 1.5, -0.0, NumberDecimal('1.5'), 0.1, NumberDecimal('0.1'),
       NumberLong(9007199254740993), 9007199254740992.0, '', 'a', 'B', '1', '\\uffff', '🙂']""");

  private static final List<String> OPERATORS =
      Cases.LINES.stream().filter(Cases::isExpression).toList();
  private static final List<String> QUERIES =
      Cases.LINES.stream().filter(line -> line.startsWith("match ")).toList();

  private final Random random;

  Generator(long seed) {
    random = new Random(seed);
  }

  BsonDocument document() {
    return object(3).append("_id", random.nextInt(5) == 0 ? object(1) : scalar());
  }

  List<BsonDocument> pipeline() {
    return many(1, 3, this::stage);
  }

  private BsonDocument stage() {
    return switch (random.nextInt(9)) {
      case 4 ->
          new BsonDocument(
              "$unwind",
              new BsonDocument("path", new BsonString("$" + path()))
                  .append("preserveNullAndEmptyArrays", pick("true", "false")));
      case 5 ->
          new BsonDocument(
              "$replaceWith",
              new BsonDocument(name(), expression(2)).append(name(), expression(2)));
      case 6 -> new BsonDocument("$set", new BsonDocument(name(), operator(2)));
      case 0 ->
          new BsonDocument(
              "$project",
              spec(() -> random.nextBoolean() ? pick("1", "true", "2.5") : expression(2)));
      case 1 -> new BsonDocument("$project", spec(() -> pick("0", "false", "0.0")));
      case 2 -> new BsonDocument("$set", spec(() -> expression(2)));
      case 3 -> new BsonDocument("$unset", new BsonArray(many(1, 2, () -> new BsonString(path()))));
      default -> new BsonDocument("$match", query(2));
    };
  }

  private BsonDocument spec(Supplier<BsonValue> leaf) {
    BsonDocument spec = new BsonDocument();
    for (String path : many(1, 3, this::path)) {
      spec.put(path, random.nextInt(6) == 0 ? new BsonDocument(name(), leaf.get()) : leaf.get());
    }
    return random.nextInt(6) == 0 ? spec.append("_id", pick("0", "1")) : spec;
  }

  private BsonValue expression(int depth) {
    return switch (random.nextInt(depth == 0 ? 6 : 8)) {
      case 0 -> scalar();
      case 1 -> new BsonDocument("$literal", value(2));
      case 2 -> depth == 0 ? pick("'$$ROOT'", "'$$REMOVE'") : operator(depth - 1);
      case 6 -> new BsonArray(many(0, 2, () -> expression(depth - 1)));
      case 7 ->
          random.nextInt(5) == 0
              ? new BsonDocument()
              : new BsonDocument(name(), expression(depth - 1));
      default -> new BsonString("$" + path());
    };
  }

  /** A written case, with random expressions for its operands. */
  private BsonValue operator(int depth) {
    return fill(Cases.parse(OPERATORS.get(random.nextInt(OPERATORS.size()))), depth);
  }

  private BsonValue fill(BsonValue template, int depth) {
    if (template.isArray()) {
      return new BsonArray(template.asArray().stream().map(part -> fill(part, depth)).toList());
    }
    if (template.isDocument()) {
      BsonDocument filled = new BsonDocument();
      template.asDocument().forEach((name, part) -> filled.put(name, fill(part, depth)));
      return filled;
    }
    boolean isOperand =
        template.equals(new BsonString("$a")) || template.equals(new BsonString("$b"));
    return (isOperand && random.nextBoolean()) ? expression(depth) : template;
  }

  private BsonDocument query(int depth) {
    if (random.nextInt(8) == 0) {
      return new BsonDocument("$expr", operator(1));
    }
    if (random.nextInt(5) == 0) {
      return Cases.stage(QUERIES.get(random.nextInt(QUERIES.size()))).getDocument("$match");
    }
    if (depth > 0 && random.nextInt(4) == 0) {
      return new BsonDocument(
          oneOf("$and", "$or", "$nor"), new BsonArray(many(1, 2, () -> query(depth - 1))));
    }
    BsonValue operand = random.nextInt(4) == 0 ? pick("null") : scalar();
    return new BsonDocument(
        path(),
        switch (random.nextInt(5)) {
          case 0 -> operand;
          case 1 -> new BsonDocument("$exists", pick("true", "false", "0", "1"));
          case 2 -> new BsonDocument(oneOf("$in", "$nin"), new BsonArray(many(0, 4, this::scalar)));
          default -> new BsonDocument(oneOf("$eq", "$ne", "$gt", "$gte", "$lt", "$lte"), operand);
        });
  }

  private BsonValue value(int depth) {
    return switch (depth == 0 ? 0 : random.nextInt(3)) {
      case 1 -> object(depth - 1);
      case 2 -> new BsonArray(many(0, 3, () -> value(depth - 1)));
      default -> scalar();
    };
  }

  private BsonDocument object(int depth) {
    BsonDocument object = new BsonDocument();
    many(0, 4, this::name).forEach(name -> object.put(name, value(depth)));
    return object;
  }

  private String path() {
    List<String> steps = new ArrayList<>(many(1, 3, this::name));
    if (random.nextInt(12) == 0) {
      steps.set(0, "_id");
    }
    return String.join(".", steps);
  }

  private String name() {
    return NAMES.get(random.nextInt(NAMES.size()));
  }

  private BsonValue scalar() {
    List<BsonValue> pool = random.nextInt(3) == 0 ? Cases.VALUES : SCALARS;
    return pool.get(random.nextInt(pool.size()));
  }

  private BsonValue pick(String... json) {
    return BsonArray.parse("[" + oneOf(json) + "]").get(0);
  }

  private String oneOf(String... choices) {
    return choices[random.nextInt(choices.length)];
  }

  private <T> List<T> many(int least, int most, Supplier<T> item) {
    return Stream.generate(item).limit(random.nextInt(least, most + 1)).toList();
  }
}
