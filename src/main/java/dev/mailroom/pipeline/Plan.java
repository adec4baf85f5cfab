package dev.mailroom.pipeline;

import dev.mailroom.Reject;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;

/** Where a pipeline will run. */
public final class Plan {
  private final List<BsonDocument> stages;
  private final @Nullable Pipeline inJvm;
  private final @Nullable String serverBecause;

  Plan(List<BsonDocument> stages, @Nullable Pipeline inJvm, @Nullable String serverBecause) {
    this.stages = List.copyOf(stages);
    this.inJvm = inJvm;
    this.serverBecause = serverBecause;
  }

  /** Checks the stages as far as that needs no server, or throws {@link InvalidPipeline}. */
  public static Plan of(List<BsonDocument> stages) {
    return Stages.plan(stages);
  }

  /** The first stage or operator that needs MongoDB; empty for a pipeline that runs in the JVM. */
  public Optional<String> needsServer() {
    return Optional.ofNullable(serverBecause);
  }

  /**
   * The pipeline, ready to run. One that runs in the JVM hands the server each document with a
   * value that it cannot treat exactly, and without a server rejects that document.
   *
   * @throws InvalidPipeline if it needs a server and has none, or the server refuses it
   */
  public Pipeline open(Optional<PipelineServer> server) {
    Pipeline local = inJvm;
    if (local == null) {
      return server
          .orElseThrow(
              () ->
                  new InvalidPipeline(
                      "the pipeline uses " + serverBecause + ", which needs a MongoDB store"))
          .prepare(stages);
    }
    AtomicReference<@Nullable Pipeline> remote = new AtomicReference<>();
    return document -> {
      try {
        return local.run(document);
      } catch (Failure e) {
        throw new Reject("the pipeline failed: " + e.getMessage());
      } catch (NeedsServer e) {
        PipelineServer mongo =
            server.orElseThrow(
                () -> new Reject("the pipeline needs a MongoDB store for " + e.feature));
        return Objects.requireNonNull(
                remote.updateAndGet(known -> known == null ? mongo.prepare(stages) : known))
            .run(document);
      }
    };
  }
}
