package dev.mailroom.store.spi;

import java.util.List;
import org.bson.BsonDocument;

/** A database server that runs the pipelines that the JVM cannot. */
@FunctionalInterface
public interface PipelineServer {
  /** Checks the stages on the server, and throws {@link InvalidPipeline} if they are invalid. */
  Pipeline prepare(List<BsonDocument> stages);

  default ServerVersion version() {
    return ServerVersion.V8_0;
  }
}
