package dev.mailroom.cli;

import com.mongodb.client.MongoDatabase;
import dev.mailroom.config.internal.Config;
import dev.mailroom.config.internal.Wiring;
import dev.mailroom.testing.Program;
import dev.mailroom.testing.TestMongo;
import dev.mailroom.testing.TestSqs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.bson.BsonDocument;

/** A folder with a config file, a new MongoDB database, and the built jar to run there. */
final class Project {
  final MongoDatabase database = TestMongo.shared().newDatabase();
  final Map<String, String> variables =
      new HashMap<>(Map.of("URI", TestMongo.shared().uri(database.getName())));
  private final Path folder;

  Project(Path folder) {
    this.folder = folder;
  }

  /** Writes the config, but for its store. */
  @SuppressWarnings("AnnotateFormatMethod") // The tests build their templates from parts.
  Project config(String yaml, Object... values) throws IOException {
    Files.writeString(
        folder.resolve("mailroom.yaml"), "store: {mongodb: '${URI}'}\n" + yaml.formatted(values));
    return this;
  }

  Program start(String... arguments) {
    return Program.withClasses(folder, variables, arguments);
  }

  Program startInASmallHeap(String... arguments) {
    return new Program(
        folder,
        variables,
        Stream.concat(
                Stream.of(
                    "-Xmx256m",
                    "-XX:-UseSerialGC",
                    "-XX:+UseG1GC",
                    "-XX:+ExitOnOutOfMemoryError",
                    "-jar",
                    Path.of("target/mailroom.jar").toAbsolutePath().toString()),
                Stream.of(arguments))
            .toList());
  }

  Program drain() throws InterruptedException {
    return start("run", "--drain").exitsWith(0);
  }

  /** The file's parts in this JVM. */
  Wiring open() {
    return Wiring.of(Config.read(folder.resolve("mailroom.yaml"), variables))
        .adjustSqs(sqs -> sqs.client(TestSqs.CLIENT));
  }

  long count(String collection, String filter) {
    return database.getCollection(collection).countDocuments(BsonDocument.parse(filter));
  }

  List<String> failedReasons() {
    return database
        .getCollection("failed")
        .find()
        .map(failed -> failed.getString("reason"))
        .into(new ArrayList<>());
  }
}
