package dev.mailroom.store.spi;

import java.util.List;
import org.bson.BsonDocument;

/** Runs the pipelines that the JVM cannot. */
@FunctionalInterface
public interface PipelineServer {
  /** Has the server check the stages, or throws {@link InvalidPipeline}. */
  Pipeline prepare(List<BsonDocument> stages);

  default ServerVersion version() {
    return ServerVersion.V8_0;
  }
}
