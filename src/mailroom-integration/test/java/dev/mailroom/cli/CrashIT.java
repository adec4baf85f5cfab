package dev.mailroom.cli;

import static dev.mailroom.testing.Eventually.eventually;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;

import dev.mailroom.config.internal.Wiring;
import dev.mailroom.testing.Program;
import dev.mailroom.testing.TestQueue;
import dev.mailroom.worker.Topology;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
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
  void blamesNoLongRunForAFewKillsFromOutside() {
    queue.send("slow");

    for (int kill = 0; kill < 6; kill++) {
      try (Program program = project.start("run")) {
        String note = "{text: /^" + (kill - 1) + " 1 /}";
        long notes = Math.min(kill, 1);
        eventually(
            () ->
                assertThat(List.of((long) queue.hidden(), project.count("mailroom_notes", note)))
                    .containsExactly(1L, notes));
      }
    }

    assertThat(project.failedReasons()).isEmpty();
  }
}
