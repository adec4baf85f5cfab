package dev.mailroom.cli;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.mailroom.testing.TestQueue;
import java.nio.file.Path;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The order of a file, and the way out of a wrong version, with the built jar. */
class OrderIT {
  private static final String CONFIG =
      "topics: {in: {sqs: %s}}\nworkers: {w: {from: in, routes: [{target: orders%s}]}}";

  @TempDir Path folder;
  private final TestQueue queue = TestQueue.standard();

  @Test
  void takesAFilesOrderForTheOrderOfVersions() throws Exception {
    Project project = new Project(folder).config(CONFIG, queue.name(), "");
    String file =
        IntStream.range(0, 100)
            .mapToObj(
                "{\"_id\": %d, \"is\": \"created\"}\n{\"_id\": %1$d, \"is\": \"paid\"}\n"
                    ::formatted)
            .collect(joining());

    project.start("send", "in").type(file).exitsWith(0);
    project.drain();

    assertThat(project.count("orders", "{is: 'paid'}")).isEqualTo(100);
  }

  @Test
  void redrivesPastAWrongVersionAndTotalsWhatIsLate() throws Exception {
    Project project = new Project(folder).config(CONFIG, queue.name(), ", versionField: at");
    queue.send("{\"_id\": 1, \"at\": 1767225600000000, \"is\": \"wrong\"}");
    project.drain();
    queue.send("{\"_id\": 1, \"at\": 1767225600005, \"is\": \"right\"}");
    project.drain();
    assertThat(project.failedReasons()).singleElement().asString().contains("--override-version");

    project.start("failed", "redrive", "--override-version").exitsWith(0);
    project.drain();
    queue.send("{\"_id\": 1, \"at\": 1767225600001, \"is\": \"late\"}");

    assertThat(project.drain().err()).contains("1 message was late", "late in all: 1 message");
    assertThat(project.count("orders", "{is: 'right'}")).isOne();
    assertThat(project.failedReasons()).isEmpty();
  }
}
