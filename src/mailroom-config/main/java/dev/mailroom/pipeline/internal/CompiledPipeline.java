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
  /** More runs at once would be no faster, and each may build up to its whole budget. */
  private static final Semaphore CORES =
      new Semaphore(2 * Runtime.getRuntime().availableProcessors());

  /** Sets the flag if MongoDB's own order of the stages might end otherwise. */
  List<BsonDocument> run(BsonDocument input, AtomicBoolean orderMatters) {
    CORES.acquireUninterruptibly();
    try {
      WorkBudget budget = new WorkBudget();
      List<BsonDocument> documents = List.of(input);
      for (int i = 0; i < stages.size(); i++) {
        Results results = new Results(budget);
        for (BsonDocument document : documents) {
          run(i, new Scope(document, budget, orderMatters), results);
        }
        documents = results.all;
      }
      return documents;
    } finally {
      CORES.release();
    }
  }

  private void run(int stage, Scope scope, Results results) {
    int before = results.all.size();
    reordering.entering(stage, scope);
    try {
      stages.get(stage).run(scope, results);
    } catch (EvaluationFailure e) {
      reordering.failed(stage, scope);
      throw e;
    }
    if (results.all.size() == before) {
      reordering.dropped(stage, scope);
    }
  }

  /** One stage's results, which share one limit on their size. */
  private static final class Results implements Consumer<BsonDocument> {
    final List<BsonDocument> all = new ArrayList<>();
    private final WorkBudget.Tally size;

    Results(WorkBudget budget) {
      this.size = budget.tally();
    }

    @Override
    public void accept(BsonDocument result) {
      size.add(result);
      all.add(result);
    }
  }
}
