package dev.mailroom.pipeline;

import java.util.List;
import org.bson.BsonDocument;

/** Where a pipeline will run. */
public sealed interface Plan {
  /** Checks the stages as far as that needs no server, or throws {@link InvalidPipeline}. */
  static Plan of(List<BsonDocument> stages) {
    return Stages.plan(stages);
  }

  /** In this process, with exactly MongoDB's results. */
  record InJvm(Pipeline pipeline) implements Plan {}

  /**
   * In MongoDB.
   *
   * @param because the first stage or operator that needs it
   */
  record OnServer(List<BsonDocument> stages, String because) implements Plan {}
}
