package dev.mailroom.pipeline;

import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.MongoCommandException;
import com.mongodb.client.MongoDatabase;
import dev.mailroom.testing.TestMongo;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.junit.jupiter.api.Test;

/** Seeded random pipelines, in the JVM and on mongod. Run more with {@code -Dpipelines=50000}. */
class SameAsMongoDbIT {
  private final MongoDatabase database = TestMongo.shared().newDatabase();

  @Test
  void givesTheSameResultsAndRefusesOnlyWhatMongoDbRefuses() {
    int pipelines = Integer.getInteger("pipelines", 1500);
    int inJvm = 0;
    List<String> mismatches = new ArrayList<>();
    for (int seed = 0; seed < pipelines; seed++) {
      Generator generator = new Generator(seed);
      List<BsonDocument> stages = generator.pipeline();
      List<BsonDocument> documents = Stream.generate(generator::document).limit(20).toList();
      Optional<List<BsonDocument>> expected = onServer(stages, documents);
      try {
        if (Plan.of(stages) instanceof Plan.InJvm plan) {
          inJvm++;
          if (!expected.equals(
              Optional.of(
                  documents.stream().flatMap(one -> plan.pipeline().run(one).stream()).toList()))) {
            mismatches.add(explain(stages, documents, plan.pipeline()));
          }
        }
      } catch (InvalidPipeline e) {
        expected.ifPresent(unused -> mismatches.add(stages + " was refused: " + e.getMessage()));
      }
    }

    assertThat(mismatches.stream().sorted(Comparator.comparing(String::length)).limit(10))
        .as("%d mismatches", mismatches.size())
        .isEmpty();
    assertThat(inJvm).isGreaterThan(pipelines / 2);
  }

  private String explain(
      List<BsonDocument> stages, List<BsonDocument> documents, Pipeline pipeline) {
    return documents.stream()
        .filter(one -> !onServer(stages, List.of(one)).equals(Optional.of(pipeline.run(one))))
        .map(
            one ->
                "\n%s\n  on %s\n  gives %s\n  not %s"
                    .formatted(stages, one, pipeline.run(one), onServer(stages, List.of(one))))
        .min(Comparator.comparing(String::length))
        .orElse(stages.toString());
  }

  private Optional<List<BsonDocument>> onServer(
      List<BsonDocument> stages, List<BsonDocument> documents) {
    List<BsonDocument> all = new ArrayList<>(stages);
    all.add(
        0, new BsonDocument("$documents", new BsonDocument("$literal", new BsonArray(documents))));
    try {
      return Optional.of(database.aggregate(all, BsonDocument.class).into(new ArrayList<>()));
    } catch (MongoCommandException refused) {
      return Optional.empty();
    }
  }
}
