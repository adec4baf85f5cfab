package dev.mailroom.pipeline.internal;

import dev.mailroom.Outage;
import dev.mailroom.Reject;
import dev.mailroom.internal.LogContext;
import dev.mailroom.internal.Text;
import dev.mailroom.pipeline.internal.stages.Stages;
import dev.mailroom.store.spi.InvalidPipeline;
import dev.mailroom.store.spi.Pipeline;
import dev.mailroom.store.spi.PipelineServer;
import dev.mailroom.store.spi.ServerVersion;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;

/** A checked pipeline, with the decision whether it runs in the JVM or on a MongoDB server. */
public record Plan(
    List<BsonDocument> stages, @Nullable CompiledPipeline inJvm, @Nullable String serverBecause) {
  /** The start of the reason when a message is rejected because there is no server. */
  public static final String NEEDS_SERVER = "the pipeline needs a MongoDB store for ";

  public Plan {
    stages = List.copyOf(stages);
  }

  /** Checks the stages as far as it can without a server, or throws {@link InvalidPipeline}. */
  public static Plan of(List<BsonDocument> stages) {
    return Stages.plan(stages);
  }

  /** Whether the pipeline has no stages, and so returns each document unchanged. */
  public boolean isEmpty() {
    return stages.isEmpty();
  }

  /** Returns the first stage or operator that needs MongoDB, or empty if there is none. */
  public Optional<String> needsServer() {
    return Optional.ofNullable(serverBecause);
  }

  /**
   * Returns the pipeline, ready to run. A pipeline that runs in the JVM still sends a document to
   * the server in these cases:
   *
   * <ul>
   *   <li>The JVM cannot treat one of its values exactly. Without a server, it is rejected.
   *   <li>The result depends on how MongoDB reorders stages. Without a server, they run as written.
   *   <li>The server is not version 8.0 and could {@linkplain ServerVersion answer differently}.
   * </ul>
   *
   * @throws InvalidPipeline if the pipeline needs a server and has none, or the server refuses it
   */
  public Pipeline open(Optional<PipelineServer> server) {
    CompiledPipeline local = inJvm;
    if (local == null) {
      String problem = "the pipeline uses " + serverBecause + ", which needs a MongoDB store";
      return server.orElseThrow(() -> new InvalidPipeline(problem)).prepare(stages);
    }
    ServerVersion version = server.map(PipelineServer::version).orElse(ServerVersion.V8_0);
    Optional<String> difference = new VersionDifferences(version).first(stages);
    if (difference.isPresent()) {
      LogContext.LOG.info(
          "a pipeline runs in MongoDB, as this version's {} can differ from 8.0's",
          difference.get());
      return server.orElseThrow().prepare(stages);
    }
    return new InJvm(runIn(local, server, version));
  }

  /** No stage that runs in the JVM reads a collection. */
  private record InJvm(Pipeline stages) implements Pipeline {
    @Override
    public List<BsonDocument> run(BsonDocument document) {
      return stages.run(document);
    }

    @Override
    public boolean readsOnlyItsInput() {
      return true;
    }
  }

  private Pipeline runIn(
      CompiledPipeline local, Optional<PipelineServer> server, ServerVersion version) {
    AtomicReference<@Nullable Pipeline> remote = new AtomicReference<>();
    return document -> {
      AtomicBoolean orderMatters = new AtomicBoolean();
      try {
        List<BsonDocument> results = local.run(document, orderMatters);
        if (server.isEmpty() || !orderMatters.get()) {
          return results;
        }
      } catch (EvaluationFailure e) {
        if (server.isEmpty() || (!orderMatters.get() && version != ServerVersion.AFTER_8_0)) {
          throw new Reject("the pipeline failed: " + e.getMessage());
        }
      } catch (NeedsServer e) {
        if (server.isEmpty()) {
          throw new Reject(NEEDS_SERVER + e.getMessage());
        }
      }
      Pipeline prepared =
          remote.updateAndGet(known -> known == null ? prepareLate(server.orElseThrow()) : known);
      return Objects.requireNonNull(prepared).run(document);
    };
  }

  /** Reports a refused pipeline as an outage, because the current message is not at fault. */
  private Pipeline prepareLate(PipelineServer server) {
    try {
      return server.prepare(stages);
    } catch (InvalidPipeline e) {
      throw new Outage("a pipeline cannot run: " + Text.firstLine(e), e);
    }
  }
}
