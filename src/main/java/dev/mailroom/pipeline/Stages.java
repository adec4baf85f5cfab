package dev.mailroom.pipeline;

import dev.mailroom.Text;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.bson.BsonDocument;
import org.bson.BsonValue;

/** The table of stages, and the compiler that chains them. */
final class Stages {
  private static final Map<String, Function<BsonValue, Pipeline>> IN_JVM =
      Map.of(
          "$match", spec -> filter(Query.compile(document("$match", spec))),
          "$project", spec -> map(Projections.project(document("$project", spec))),
          "$set", spec -> map(Projections.set(document("$set", spec))),
          "$addFields", spec -> map(Projections.set(document("$addFields", spec))),
          "$unset", spec -> map(Projections.unset(spec)));

  /** They would write outside the message's transaction. */
  private static final Set<String> REFUSED = Set.of("$out", "$merge");

  /** The other stages that can follow a document. */
  private static final Set<String> ON_SERVER =
      Set.of(
          "$bucket",
          "$bucketAuto",
          "$count",
          "$densify",
          "$facet",
          "$fill",
          "$graphLookup",
          "$group",
          "$limit",
          "$lookup",
          "$redact",
          "$replaceRoot",
          "$replaceWith",
          "$sample",
          "$setWindowFields",
          "$skip",
          "$sort",
          "$sortByCount",
          "$unionWith",
          "$unwind");

  private Stages() {}

  static Plan plan(List<BsonDocument> stages) {
    List<Pipeline> compiled = new ArrayList<>();
    List<String> needs = new ArrayList<>();
    Set<String> computedInside = new HashSet<>();
    for (BsonDocument stage : stages) {
      try {
        compiled.add(compile(stage));
        checkOrder(stage, computedInside);
      } catch (NeedsServer e) {
        needs.add(e.feature);
      }
    }
    return needs.isEmpty()
        ? new Plan.InJvm(chain(compiled))
        : new Plan.OnServer(List.copyOf(stages), needs.get(0));
  }

  private static Pipeline compile(BsonDocument stage) {
    if (stage.size() != 1) {
      throw new InvalidPipeline(
          "a stage has exactly one key, such as $project; check the indentation");
    }
    String name = stage.getFirstKey();
    Function<BsonValue, Pipeline> compiler = IN_JVM.get(name);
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
    throw new InvalidPipeline("unknown stage \"" + name + "\"; " + Text.suggestion(name, known));
  }

  /**
   * MongoDB may move a {@code $match} ahead of a stage that computes inside the field it looks at,
   * and where that field is an array the move changes the result.
   */
  private static void checkOrder(BsonDocument stage, Set<String> computedInside) {
    String name = stage.getFirstKey();
    if (name.equals("$match")) {
      if (Query.fields(stage.getDocument(name)).anyMatch(computedInside::contains)) {
        throw new NeedsServer("a $match on a field that an earlier stage computes inside");
      }
    } else if (!name.equals("$unset")) {
      computedInside.addAll(
          Projections.computedInside(stage.getDocument(name), name.equals("$project")));
    }
  }

  private static Pipeline chain(List<Pipeline> stages) {
    return input -> {
      List<BsonDocument> documents = List.of(input);
      for (Pipeline stage : stages) {
        List<BsonDocument> next = new ArrayList<>();
        documents.forEach(document -> next.addAll(stage.run(document)));
        documents = next;
      }
      return documents;
    };
  }

  private static Pipeline filter(Predicate<BsonDocument> query) {
    return document -> query.test(document) ? List.of(document) : List.of();
  }

  private static Pipeline map(UnaryOperator<BsonDocument> projection) {
    return document -> List.of(projection.apply(document));
  }

  private static BsonDocument document(String stage, BsonValue spec) {
    if (!spec.isDocument()) {
      throw new InvalidPipeline(stage + " takes an object");
    }
    return spec.asDocument();
  }
}
