package dev.mailroom.pipeline.internal;

import dev.mailroom.pipeline.internal.stages.Reordering;
import dev.mailroom.pipeline.internal.stages.Stage;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.bson.BsonDocument;

/** Compiled stages, run one after the other in the order that they were written. */
public record CompiledPipeline(List<Stage> stages, Reordering reordering) {
  /** More concurrent runs would be no faster, and each can use its whole memory budget. */
  private static final Semaphore CORES =
      new Semaphore(2 * Runtime.getRuntime().availableProcessors());

  /** Runs the stages, and sets the flag if MongoDB's reordering of them could change the result. */
  List<BsonDocument> run(BsonDocument input, AtomicBoolean orderMatters) {
    CORES.acquireUninterruptibly();
    try {
      WorkBudget budget = new WorkBudget();
      List<BsonDocument> documents = List.of(input);
      for (int i = 0; i < stages.size(); i++) {
        documents = runStage(i, documents, budget, orderMatters);
      }
      return documents;
    } finally {
      CORES.release();
    }
  }

  /** Runs one stage. Its results share one limit on their size. */
  private List<BsonDocument> runStage(
      int stage, List<BsonDocument> documents, WorkBudget budget, AtomicBoolean orderMatters) {
    List<BsonDocument> results = new ArrayList<>();
    Consumer<BsonDocument> measure = budget.tally()::add;
    Consumer<BsonDocument> collect = measure.andThen(results::add);
    for (BsonDocument document : documents) {
      Scope scope = new Scope(document, budget, orderMatters);
      int before = results.size();
      reordering.entering(stage, scope);
      try {
        stages.get(stage).run(scope, collect);
      } catch (EvaluationFailure e) {
        reordering.failed(stage, scope);
        throw e;
      }
      if (results.size() == before) {
        reordering.dropped(stage, scope);
      }
    }
    return results;
  }
}
