package dev.mailroom.bench;

import dev.mailroom.pipeline.internal.Plan;
import dev.mailroom.store.internal.bson.BsonToJson;
import dev.mailroom.store.internal.bson.FieldPaths;
import dev.mailroom.store.internal.bson.JsonToBson;
import dev.mailroom.store.spi.Pipeline;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.bson.BsonDocument;
import org.bson.BsonInt64;
import org.bson.BsonString;

/** A 50-path {@code $project} on a 3 KB Avro-style event, on one thread. */
final class PipelineBenchmark {
  private static final int EVENTS = 100_000;
  private static final int RUNS = 5;

  private PipelineBenchmark() {}

  static void report() {
    BsonDocument event = new BsonDocument();
    BsonDocument projection = new BsonDocument();
    for (int i = 0; i < 50; i++) {
      String path =
          "properties.ShiftProperties."
              + List.of("shift", "site.Site", "staff.Staff.contact.Contact").get(i % 3)
              + ".field_number_"
              + i
              + (i % 2 == 0 ? ".string" : ".long");
      FieldPaths.put(
          event,
          FieldPaths.steps(path),
          i % 2 == 0
              ? new BsonString("the text of a field, number " + i + " of all the fifty")
              : new BsonInt64(1_767_261_600_000L + i));
      projection.put("field_" + i, new BsonString("$" + path));
    }
    String body = BsonToJson.text(event);
    Pipeline pipeline =
        Plan.of(List.of(new BsonDocument("$project", projection))).open(Optional.empty());
    BsonDocument parsed = JsonToBson.document(body);

    System.out.printf(
        "%n| %,d-byte event, 50 paths | Events a second: median (range) |%n|---|---|%n",
        body.length());
    row("Parsing and the pipeline", 50, () -> pipeline.run(JsonToBson.document(body)).get(0));
    row("Parsing alone", 1, () -> JsonToBson.document(body));
    row("The pipeline alone", 50, () -> pipeline.run(parsed).get(0));
  }

  private static void row(String work, int fields, Supplier<BsonDocument> one) {
    // The first run warms up.
    double[] rates = IntStream.rangeClosed(0, RUNS).mapToDouble(run -> rate(one, fields)).toArray();
    Arrays.sort(rates, 1, rates.length);
    System.out.printf(
        "| %s | %,.0f (%,.0f to %,.0f) |%n", work, rates[1 + RUNS / 2], rates[1], rates[RUNS]);
  }

  private static double rate(Supplier<BsonDocument> one, int fields) {
    long start = System.nanoTime();
    for (int i = 0; i < EVENTS; i++) {
      if (one.get().size() != fields) {
        throw new IllegalStateException("a result is incomplete");
      }
    }
    return EVENTS / ((System.nanoTime() - start) / 1e9);
  }
}
