package dev.mailroom.cli;

import static dev.mailroom.testing.Eventually.eventually;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.client.model.Filters;
import com.mongodb.client.model.Updates;
import dev.mailroom.config.internal.Wiring;
import dev.mailroom.testing.Program;
import dev.mailroom.testing.TestQueue;
import dev.mailroom.worker.Topology;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Messages that end the process that runs them. */
class CrashIT {
  @TempDir Path folder;
  private final TestQueue queue = TestQueue.standard();
  private Project project;

  @BeforeEach
  void makeProject() throws IOException {
    project =
        new Project(folder)
            .config(
                "topics: {in: {sqs: %s, visibilityTimeout: 2s, waitTime: 1s}}\nworkers: {w: {from: in, class: dev.mailroom.cli.Deadly, shutdownTimeout: 3s}}",
                queue.name());
  }

  @Test
  void movesAMessageThatKillsTheProcessToFailedAndAppliesTheOthers() throws Exception {
    queue.send("halt");
    queue.sendNumbered(9);
    StringBuilder logs = new StringBuilder();

    for (int start = 0; start < 8 && queue.size() > 0; start++) {
      Program program = project.start("run", "--drain");
      program.awaitEnd();
      logs.append(program.err());
    }

    assertThat(project.failedReasons()).singleElement().asString().contains("the process died");
    assertThat(project.count("failed", "{body: 'halt'}")).isOne();
    assertThat(project.count("counts", "{n: 1}")).isEqualTo(9);
    assertThat(logs)
        .contains(
            project.database.getCollection("failed").find().first().getString("id")
                + " of in was running when a process died");
  }

  @Test
  void exitsWithTheStatusThatAnIteratorGives() throws Exception {
    queue.send("exit");

    project.start("run").exitsWith(3);
    project.start("run").exitsWith(3);

    assertThat(project.count("mailroom_notes", "{_id: /^run:/}")).as("the death is noted").isOne();
  }

  @Test
  void blamesNoMessageForRestartsThatInterruptIt() {
    queue.send("slow");

    for (int restart = 1; restart <= 7; restart++) {
      try (Wiring mailroom =
              project.open().adjustLoops(loop -> loop.shutdownTimeout(ofMillis(1500)));
          Topology topology = mailroom.topology()) {
        topology.start();
        long notes = restart == 1 ? 0 : 1;
        eventually(
            () ->
                assertThat(
                        List.of(
                            (long) queue.hidden(),
                            project.count("mailroom_notes", "{_id: /^run:/}")))
                    .containsExactly(1L, notes));
      }
      eventually(() -> assertThat(project.count("mailroom_notes", "{_id: /^run:/}")).isZero());
    }

    assertThat(project.failedReasons()).isEmpty();
  }

  @Test
  void blamesNoLongRunForElevenKillsFromOutside() {
    queue.send("slow");
    killOnce(() -> assertThat(queue.hidden()).isOne());
    killOnce(() -> assertRunsLongAfter(0));

    // A note starts with the points of earlier deaths, so this stands for ten more kills.
    project
        .database
        .getCollection("mailroom_notes")
        .updateOne(Filters.regex("_id", "^run:"), Updates.set("text", "10 1 another-process"));
    killOnce(() -> assertRunsLongAfter(11));

    assertThat(project.failedReasons()).isEmpty();
  }

  /** Starts a process, and kills it once the assertion holds. */
  private void killOnce(ThrowingRunnable assertion) {
    try (Program program = project.start("run")) {
      eventually(assertion);
    }
  }

  /** A run that has survived its start would add one point if the process died now. */
  private void assertRunsLongAfter(int points) {
    assertThat(project.count("mailroom_notes", "{text: /^" + points + " 1 /}")).isOne();
  }
}
