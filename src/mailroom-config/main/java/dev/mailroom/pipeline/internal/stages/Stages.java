package dev.mailroom.pipeline.internal.stages;

import dev.mailroom.internal.Suggestions;
import dev.mailroom.pipeline.internal.CompiledPipeline;
import dev.mailroom.pipeline.internal.Compiler;
import dev.mailroom.pipeline.internal.EvaluationFailure;
import dev.mailroom.pipeline.internal.Expression;
import dev.mailroom.pipeline.internal.NeedsServer;
import dev.mailroom.pipeline.internal.Plan;
import dev.mailroom.pipeline.internal.Scope;
import dev.mailroom.pipeline.internal.Spelling;
import dev.mailroom.pipeline.internal.operators.OperatorCall;
import dev.mailroom.store.spi.InvalidPipeline;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.Predicate;
import org.bson.BsonDocument;
import org.bson.BsonValue;

/** The table of stages, and the compiler that chains them. */
public final class Stages {
  public static final Map<String, Function<BsonValue, Stage>> IN_JVM =
      Map.of(
          "$match", spec -> filter(Query.compile(document("$match", spec))),
          "$project", spec -> map(Projections.project(document("$project", spec))),
          "$set", spec -> map(Projections.set(document("$set", spec))),
          "$addFields", spec -> map(Projections.set(document("$addFields", spec))),
          "$unset", spec -> map(Projections.unset(spec)),
          "$unwind", Unwind::compile,
          "$replaceWith", spec -> replace(Compiler.TOP.compile(spec)),
          "$replaceRoot", Stages::replaceRoot);

  /** These stages would write outside the message's transaction. */
  public static final Set<String> REFUSED = Set.of("$out", "$merge");

  /** The stages that only MongoDB can run. */
  public static final Set<String> ON_SERVER =
      Spelling.withDollars(
          """
          bucket bucketAuto count densify facet fill graphLookup group limit lookup redact sample
          setWindowFields skip sort sortByCount unionWith
          """);

  private static final int MAX_STAGES = 1000;

  private Stages() {}

  public static Plan plan(List<BsonDocument> stages) {
    if (stages.size() > MAX_STAGES) {
      throw new InvalidPipeline("a pipeline has at most " + MAX_STAGES + " stages");
    }
    List<Stage> compiled = new ArrayList<>();
    List<String> needs = new ArrayList<>();
    for (BsonDocument stage : stages) {
      try {
        compiled.add(compile(stage));
      } catch (NeedsServer e) {
        needs.add(e.getMessage());
      }
    }
    return needs.isEmpty()
        ? new Plan(stages, new CompiledPipeline(compiled, new Reordering(stages, compiled)), null)
        : new Plan(stages, null, needs.get(0));
  }

  private static Stage compile(BsonDocument stage) {
    if (stage.size() != 1) {
      throw new InvalidPipeline(
          "a stage has exactly one key, such as $project; check the indentation");
    }
    String name = stage.getFirstKey();
    Function<BsonValue, Stage> compiler = IN_JVM.get(name);
    if (compiler != null) {
      return compiler.apply(stage.get(name));
    }
    if (ON_SERVER.contains(name)) {
      throw new NeedsServer(name);
    }
    if (REFUSED.contains(name)) {
      throw new InvalidPipeline(
          name + " would write outside the transaction; use the route's target");
    }
    Set<String> known = new TreeSet<>(IN_JVM.keySet());
    known.addAll(ON_SERVER);
    throw new InvalidPipeline(Suggestions.unknown("stage", name, known));
  }

  private static Stage filter(Predicate<Scope> query) {
    return (scope, next) -> {
      if (query.test(scope)) {
        next.accept(scope.root());
      }
    };
  }

  private static Stage map(Function<Scope, BsonDocument> projection) {
    return (scope, next) -> next.accept(projection.apply(scope));
  }

  private static Stage replaceRoot(BsonValue spec) {
    return replace(
        new OperatorCall("$replaceRoot", spec, Compiler.TOP).keys("newRoot").get("newRoot"));
  }

  private static Stage replace(Expression root) {
    return (scope, next) -> {
      BsonValue value = root.evaluate(scope);
      if (!value.isDocument()) {
        throw EvaluationFailure.needs("an object", value).in("the new root");
      }
      next.accept(value.asDocument());
    };
  }

  private static BsonDocument document(String stage, BsonValue spec) {
    if (!spec.isDocument()) {
      throw new InvalidPipeline(stage + " takes an object");
    }
    return spec.asDocument();
  }
}
