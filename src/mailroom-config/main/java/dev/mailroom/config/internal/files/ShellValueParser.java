package dev.mailroom.config.internal.files;

import static dev.mailroom.config.internal.files.YamlToBson.MAX_LEVELS;
import static dev.mailroom.config.internal.files.YamlToBson.MAX_VALUES;

import dev.mailroom.internal.Text;
import dev.mailroom.spi.Setting;
import dev.mailroom.store.internal.bson.FieldPaths;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.snakeyaml.engine.v2.common.FlowStyle;
import org.snakeyaml.engine.v2.common.ScalarStyle;
import org.snakeyaml.engine.v2.exceptions.Mark;
import org.snakeyaml.engine.v2.nodes.MappingNode;
import org.snakeyaml.engine.v2.nodes.Node;
import org.snakeyaml.engine.v2.nodes.NodeTuple;
import org.snakeyaml.engine.v2.nodes.ScalarNode;
import org.snakeyaml.engine.v2.nodes.SequenceNode;
import org.snakeyaml.engine.v2.nodes.Tag;

/**
 * Parses JSON, and the values that the shell, Compass and Node write, into YAML nodes. Constructors
 * such as {@code ISODate(...)} become Extended JSON.
 */
final class ShellValueParser {

  /** JavaScript's numbers are exact up to here. */
  private static final double LARGEST_EXACT = 0x1p53 - 1;

  private static final Pattern NUMBER =
      Pattern.compile("[-+]?(?:\\d[\\d_]*+\\.?\\d*+|\\.\\d++)(?:[eE][-+]?\\d++)?");
  private static final Pattern WORD = Pattern.compile("[\\p{L}\\p{M}\\p{N}_$.]+");
  private static final Pattern REGEX =
      Pattern.compile("/((?:\\\\.|\\[(?:\\\\.|[^]\\\\\\n])*+]|[^/\\\\\\n])++)/([a-z]*)");
  private static final Pattern PLUS_OR_MINUS = Pattern.compile("[-+]");
  private static final Pattern TIMES_OR_OVER = Pattern.compile("[*/]");
  private static final Pattern SPREAD = Pattern.compile("\\.\\.\\.");

  /** Matches a TypeScript type assertion after a value. */
  private static final Pattern TYPE =
      Pattern.compile("(?:as|satisfies) ++[\\w.]++(?:\\[]|<[\\w., \\[\\]]*+>)*+");

  private static final String PATTERN = "$regularExpression";

  private record Constant(Node value, int size) {}

  private final ShellScanner in;
  private final Map<String, Constant> constants = new HashMap<>();
  private final Map<String, Node> unusedLists = new LinkedHashMap<>();
  private final IdentityHashMap<Node, Map<String, Setting>> fields = new IdentityHashMap<>();

  /** Each use of a constant counts its full size, or a small file could expand to a huge tree. */
  private int values;

  ShellValueParser(ShellScanner in) {
    this.in = in;
  }

  Node value() {
    return value(1);
  }

  /** Reads the value of a constant, which later values can refer to by this name. */
  void define(String name) {
    int before = values;
    Node value = value();
    if (constants.put(name, new Constant(value, values - before)) != null) {
      throw in.error("the constant \"" + Text.oneLine(name) + "\" appears twice");
    }
    if (value instanceof SequenceNode) {
      unusedLists.put(name, value);
    }
  }

  /** Returns the constants that are lists and that no other value refers to. */
  Map<String, Node> unusedLists() {
    return unusedLists;
  }

  private Node value(int level) {
    Node value = chain(PLUS_OR_MINUS, () -> chain(TIMES_OR_OVER, () -> operand(level)));
    in.take(TYPE);
    return value;
  }

  /** Evaluates operands with these operators between them, left to right as JavaScript does. */
  private Node chain(Pattern operators, Supplier<Node> operand) {
    Node left = operand.get();
    for (var next = in.take(operators); next.isPresent(); next = in.take(operators)) {
      double a = number(left);
      double b = number(operand.get());
      double result =
          exact(
              switch (next.get().group()) {
                case "+" -> a + b;
                case "-" -> a - b;
                case "*" -> a * b;
                default -> a / b;
              });
      left =
          result == Math.rint(result)
              ? scalar(Tag.INT, String.valueOf((long) result))
              : scalar(Tag.FLOAT, String.valueOf(result));
    }
    return left;
  }

  private double number(Node node) {
    if (!(node instanceof ScalarNode scalar)
        || !List.of(Tag.INT, Tag.FLOAT).contains(node.getTag())
        || scalar.getValue().matches("[-+]?0\\d.*")) {
      throw in.error("the file can do arithmetic only on plain numbers; write the result");
    }
    return exact(Double.parseDouble(scalar.getValue()));
  }

  private double exact(double number) {
    if (Double.isNaN(number) || Math.abs(number) > LARGEST_EXACT) {
      throw in.error("this arithmetic has no exact result; write the number that is meant");
    }
    return number;
  }

  private Node operand(int level) {
    count(1);
    if (level > MAX_LEVELS) {
      throw in.error("a pipeline has at most " + MAX_LEVELS + " levels");
    }
    if (in.isAtString()) {
      return scalar(Tag.STR, in.string());
    }
    Optional<Mark> start = mark();
    if (in.take('[')) {
      List<Node> items = listUntil(']', () -> items(level));
      return new SequenceNode(Tag.SEQ, true, items, FlowStyle.FLOW, start, start);
    }
    if (in.take('{')) {
      List<NodeTuple> entries = listUntil('}', () -> entries(level));
      return new MappingNode(Tag.MAP, true, entries, FlowStyle.FLOW, start, start);
    }
    if (in.take('(')) {
      Node inner = value(level + 1);
      if (!in.take(')')) {
        throw in.unexpected(")");
      }
      return inner;
    }
    Optional<String> digits = in.take(NUMBER).map(number -> number.group().replace("_", ""));
    if (digits.isPresent()) {
      return scalar(digits.get().matches("[-+]?\\d+") ? Tag.INT : Tag.FLOAT, digits.get());
    }
    return in.take(REGEX)
        .map(found -> pattern(scalar(Tag.STR, found.group(1)), scalar(Tag.STR, found.group(2))))
        .orElseGet(() -> word(level));
  }

  private List<Node> items(int level) {
    return in.take(SPREAD).isPresent()
        ? spread(SequenceNode.class, level).getValue()
        : List.of(value(level + 1));
  }

  private <T extends Node> T spread(Class<T> kind, int level) {
    Node value = value(level + 1);
    if (!kind.isInstance(value)) {
      throw in.error("... takes a list inside [ ], and a map inside { }");
    }
    return kind.cast(value);
  }

  private void count(int more) {
    values += more;
    if (values > MAX_VALUES) {
      throw in.error("a file has at most " + MAX_VALUES + " values");
    }
  }

  /** Reads parts with commas between them, up to the closing bracket. A spread is one part. */
  private <T> List<T> listUntil(char close, Supplier<List<T>> part) {
    List<T> all = new ArrayList<>();
    int opened = in.line();
    while (!in.take(close)) {
      all.addAll(part.get());
      if (!in.take(',') && in.peek() != close) {
        throw in.error("expected , or the " + close + " for line " + opened);
      }
    }
    return all;
  }

  private List<NodeTuple> entries(int level) {
    if (in.take(SPREAD).isPresent()) {
      return spread(MappingNode.class, level).getValue();
    }
    String name =
        in.isAtString()
            ? in.string()
            : in.take(WORD).orElseThrow(() -> in.unexpected("a key")).group();
    Node key = scalar(Tag.STR, name);
    Node value =
        in.take(':')
            ? value(level + 1)
            : constant(name).orElseThrow(() -> in.unexpected("a : after the key"));
    return List.of(new NodeTuple(key, value));
  }

  /** Returns the value of a constant, or of a field in it if the name has dots. */
  private Optional<Node> constant(String path) {
    List<String> steps = FieldPaths.steps(path);
    Optional<Constant> known = Optional.ofNullable(constants.get(steps.get(0)));
    unusedLists.remove(steps.get(0));
    Optional<Node> value = known.map(Constant::value);
    for (String step : steps.subList(1, steps.size())) {
      value =
          value
              .filter(MappingNode.class::isInstance)
              .map(map -> fields.computeIfAbsent(map, in::entriesOf).get(step))
              .map(one -> YamlSetting.of(one).node());
    }
    if (value.filter(node -> !(node instanceof ScalarNode)).isPresent()) {
      count(known.orElseThrow().size);
    }
    return value;
  }

  private Node word(int level) {
    String word = in.take(WORD).orElseThrow(() -> in.unexpected("a value")).group();
    if ((word.equals("new") || word.equals("Object.freeze")) && !in.isAtEnd()) {
      return operand(level + 1);
    }
    if (List.of("true", "false", "null").contains(word)) {
      return scalar(word.equals("null") ? Tag.NULL : Tag.BOOL, word);
    }
    String key = extendedKey(word);
    if (key != null && in.take('(')) {
      return construct(word, key, level);
    }
    String problem =
        "\"%s\" is not a value; the file holds constants and no code, with text in quotes and /patterns/ in slashes. Nothing is imported, but a route's pipeline can be a file's path";
    return constant(word).orElseThrow(() -> in.error(problem.formatted(Text.oneLine(word))));
  }

  /** Returns the Extended JSON key for a constructor, or null if the word is not one. */
  private static @Nullable String extendedKey(String word) {
    String qualifiers = "^(mongoose\\.)?Types\\.|^mongodb\\.|\\.(fromString|createFromHexString)$";
    return switch (word.replaceAll(qualifiers, "")) {
      case "ISODate", "Date" -> "$date";
      case "ObjectId", "ObjectID" -> "$oid";
      case "UUID" -> "$uuid";
      case "RegExp", "BSONRegExp" -> PATTERN;
      case "NumberInt", "Int32" -> "$numberInt";
      case "NumberLong", "Long" -> "$numberLong";
      case "Double" -> "$numberDouble";
      case "NumberDecimal", "Decimal128" -> "$numberDecimal";
      default -> null;
    };
  }

  private Node construct(String word, String key, int level) {
    List<Node> arguments = listUntil(')', () -> List.of(value(level + 1)));
    if (arguments.isEmpty()) {
      String fix = "give it a value" + (key.equals("$date") ? ", or use \"$$NOW\"" : "");
      throw in.error(word + "() would be fixed when the pipeline is read; " + fix);
    }
    if (key.equals(PATTERN) && arguments.size() <= 2) {
      return pattern(
          arguments.get(0), arguments.size() == 2 ? arguments.get(1) : scalar(Tag.STR, ""));
    }
    if (arguments.size() > 1) {
      throw in.error(word + " takes one value, such as ISO text for a date");
    }
    return object(Map.of(key, arguments.get(0)));
  }

  private Node pattern(Node source, Node flags) {
    return object(Map.of(PATTERN, object(Map.of("pattern", source, "options", flags))));
  }

  private Node scalar(Tag tag, String value) {
    return new ScalarNode(tag, true, value, ScalarStyle.DOUBLE_QUOTED, mark(), mark());
  }

  private Node object(Map<String, Node> fields) {
    List<NodeTuple> entries = new ArrayList<>();
    fields.forEach((name, value) -> entries.add(new NodeTuple(scalar(Tag.STR, name), value)));
    return new MappingNode(Tag.MAP, true, entries, FlowStyle.FLOW, mark(), mark());
  }

  private Optional<Mark> mark() {
    return Optional.of(new Mark("", 0, in.line() - 1, 0, new int[0], 0));
  }
}
