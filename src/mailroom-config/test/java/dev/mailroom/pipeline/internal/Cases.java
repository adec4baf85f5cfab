package dev.mailroom.pipeline.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonValue;

/** The written cases, and the values that each is tried with. */
final class Cases {
  static final List<String> LINES = lines("cases.txt");
  static final List<BsonValue> VALUES = lines("values.txt").stream().map(Cases::parse).toList();

  static final List<BsonValue> FOREIGN_VALUES =
      parse(
              """
      [UUID('00000000-0000-4000-8000-000000000001'), UUID('f0000000-0000-4000-8000-000000000001'), BinData(0, 'AQ=='),
       Timestamp(1767225600, 1), Timestamp(5, 2), [Timestamp(5, 2), BinData(0, 'AQ==')], {b: BinData(0, 'AQ==')},
       /a/, {$symbol: 'a'}, {$minKey: 1}, {$maxKey: 1}, {$undefined: true}, 'a', 1]""")
          .asArray();

  private Cases() {}

  static boolean isExpression(String line) {
    return !line.startsWith("match ") && !line.startsWith("stage ");
  }

  static BsonDocument stage(String line) {
    if (isExpression(line)) {
      return new BsonDocument("$project", new BsonDocument("result", parse(line)));
    }
    BsonDocument spec = parse(line.substring("match ".length())).asDocument();
    return line.startsWith("match ") ? new BsonDocument("$match", spec) : spec;
  }

  /** Every value or none for "a", and where the case uses it for "b" too. */
  @SuppressWarnings("ReferenceEquality") // A stored undefined equals it.
  static List<BsonDocument> documents(String line, List<BsonValue> values) {
    List<BsonValue> choices = Stream.concat(values.stream(), Stream.of(Types.MISSING)).toList();
    List<BsonDocument> documents = new ArrayList<>();
    for (BsonValue a : choices) {
      for (BsonValue b : line.matches(".*(\\$b\\b|\\{b:).*") ? choices : List.of(Types.MISSING)) {
        BsonDocument document = new BsonDocument();
        document.append("_id", new BsonInt32(documents.size())).append("a", a).append("b", b);
        document.values().removeIf(value -> value == Types.MISSING);
        documents.add(document);
      }
    }
    return documents;
  }

  static BsonValue parse(String json) {
    return BsonArray.parse("[" + json + "]").get(0);
  }

  private static List<String> lines(String name) {
    try (InputStream in = Cases.class.getResourceAsStream(name)) {
      return new String(in.readAllBytes(), UTF_8)
          .lines()
          .filter(line -> !line.startsWith("//"))
          .toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
