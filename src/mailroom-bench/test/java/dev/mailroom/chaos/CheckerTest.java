package dev.mailroom.chaos;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.importer.ClassFileImporter;
import dev.mailroom.chaos.EndState.Arrival;
import dev.mailroom.chaos.EndState.TimerArrival;
import dev.mailroom.chaos.EndState.TimerArrival.Role;
import dev.mailroom.chaos.Input.Step;
import dev.mailroom.chaos.Input.TimerUse;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.bson.Document;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CheckerTest {
  private final List<Input> inputs =
      List.of(input(0, 10), input(1, 30, Step.CHANGE_SETTINGS), input(2, 50, Step.THROW), bump(3));
  private final Map<String, Long> key =
      new HashMap<>(Map.of("_id", 0L, "count", 2L, "sum", 40L, "a", 1L));
  private final Map<String, Long> counter =
      new HashMap<>(Map.of("_id", 0L, "turn", 2L, "bumps", 1L));
  private final List<Document> failed =
      new ArrayList<>(List.of(Document.parse(inputs.get(2).toJson())));
  private final Arrival first = new Arrival("x", 0, 0, 1, 0, 1, 0);
  private final Arrival second = new Arrival("y", 1, 0, 2, 0, 1, 1);

  @Test
  void allowsARepeatThatComesLater() {
    assertThat(broken(first, second, first)).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({"count, 1, lost", "count, 3, repeated", "sum, 20, repeated", "a, 0, version"})
  void findsAWrongDocument(String field, long value, String guarantee) {
    key.put(field, value);

    assertThat(broken(first, second)).containsExactly(guarantee);
  }

  @ParameterizedTest
  @CsvSource({"turn, 1, lost", "bumps, 2, repeated"})
  void findsAWrongCounter(String field, long value, String guarantee) {
    counter.put(field, value);

    assertThat(broken(first, second)).containsExactly(guarantee);
  }

  @Test
  void countsTheWeightsThatRoutesLeave() {
    key.keySet().removeAll(List.of("count", "sum"));
    key.put("weight0", 10L);
    assertThat(broken(first, second)).containsExactly("lost");

    key.put("weight1", 30L);
    assertThat(broken(first, second)).isEmpty();
  }

  @Test
  void findsARecordThatIsMissingOvertakenOrUnderANewId() {
    Arrival renamed = new Arrival("z", 1, 0, 2, 0, 1, 1);

    assertThat(List.of(broken(first), broken(second, first), broken(first, second, renamed)))
        .allMatch(guarantees -> guarantees.contains("outbox"));
  }

  @ParameterizedTest
  @CsvSource({
    "1, 0, 1, 1", // It took a turn that was taken.
    "2, 2, 1, 1", // It saw the write of a message that failed.
    "2, 0, 0, 1", // It missed an increment that the turn before it saw.
    "2, 0, 2, 1", // It saw an increment that never committed.
    "2, 0, 1, 0" // It missed a change of the settings.
  })
  void findsAReadThatNoOrderOfCommitsExplains(int turn, int previous, int bumps, int settings) {
    assertThat(broken(first, new Arrival("y", 1, 0, turn, previous, bumps, settings)))
        .containsExactly("reads");
  }

  @Test
  void findsAGroupThatRanOutOfOrder() {
    assertThat(broken(new Arrival("y", 1, 0, 1, 0, 1, 1), new Arrival("x", 0, 0, 2, 1, 1, 1)))
        .containsExactly("order");
  }

  @Test
  void findsTheWrongMessageInFailed() {
    failed.set(0, Document.parse(inputs.get(0).toJson()));

    assertThat(broken(first, second)).containsExactlyInAnyOrder("lost", "failed");
  }

  private static Input input(int n, long weight, Step... further) {
    Set<Step> steps = EnumSet.of(Step.COUNT, Step.SET_FIELD, Step.TAKE_TURN, Step.PUBLISH);
    steps.addAll(List.of(further));
    return new Input(n, 0, weight, 0, steps, TimerUse.NONE);
  }

  private static Input bump(int n) {
    return new Input(n, 0, 0, 0, Set.of(Step.BUMP), TimerUse.NONE);
  }

  private List<String> broken(Arrival... arrivals) {
    Map<String, List<Map<String, Long>>> documents =
        Map.of(
            "keys", List.of(key),
            "counters", List.of(counter),
            "settings", List.of(Map.of("_id", 0L, "turn", 1L)));
    EndState end = new EndState(documents, failed, List.of(arrivals), List.of(), 0);
    return Checker.check(inputs, end, true).stream()
        .map(violation -> violation.substring(0, violation.indexOf(':')))
        .distinct()
        .toList();
  }

  @Nested
  class Timers {
    private final List<Input> users =
        new ArrayList<>(
            List.of(
                good(TimerUse.ALONE),
                good(TimerUse.CANCELLED),
                good(TimerUse.CANCELLED),
                good(TimerUse.REPLACED),
                good(TimerUse.REPLACED)));
    private final TimerArrival alone =
        new TimerArrival("a", 10, "ALONE-0", Role.ORIGINAL, 500, 500);
    private final TimerArrival cancellation =
        new TimerArrival("b", 20, "CANCELLED-0", Role.RECEIPT, 0, 600);
    private final TimerArrival replacement =
        new TimerArrival("d", 40, "REPLACED-0", Role.REPLACEMENT, 700, 800);
    private final List<TimerArrival> arrivals =
        new ArrayList<>(
            List.of(
                alone,
                cancellation,
                new TimerArrival("c", 30, "REPLACED-0", Role.RECEIPT, 0, 600),
                replacement));

    @Test
    void allowsARepeatedDelivery() {
      arrivals.add(new TimerArrival("a", 10, "ALONE-0", Role.ORIGINAL, 500, 900));

      assertThat(violations(0)).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"other, 10", "a, 50"})
    void findsATimerThatFiredTwice(String outboxId, long sequence) {
      arrivals.add(new TimerArrival(outboxId, sequence, "ALONE-0", Role.ORIGINAL, 500, 900));

      assertThat(violations(0)).singleElement().asString().contains("ALONE-0 arrived too often");
    }

    @Test
    void findsATimerThatNeverFired() {
      arrivals.removeAll(List.of(alone, replacement));

      assertThat(violations(1))
          .containsExactlyInAnyOrder(
              "timers: ALONE-0 never arrived",
              "timers: REPLACED-0's replacement never arrived",
              "timers: 1 stayed in the store, though due or cancelled");
    }

    @Test
    void findsATimerThatFiredEarly() {
      arrivals.set(0, new TimerArrival("a", 10, "ALONE-0", Role.ORIGINAL, 500, 499));

      assertThat(violations(0)).containsExactly("timers: ALONE-0 arrived 1 ms early");
    }

    @ParameterizedTest
    @CsvSource({"CANCELLED-0, cancelled", "REPLACED-0, replaced"})
    void findsATimerThatFiredAfterItWasEnded(String timer, String how) {
      arrivals.add(new TimerArrival("e", 35, timer, Role.ORIGINAL, 500, 600));

      assertThat(violations(0)).containsExactly("timers: " + timer + " fired after it was " + how);
    }

    @Test
    void findsATimerThatArrivedAfterAReceiptWithoutASequence() {
      arrivals.set(1, new TimerArrival("b", 0, "CANCELLED-0", Role.RECEIPT, 0, 600));
      arrivals.add(new TimerArrival("e", 15, "CANCELLED-0", Role.ORIGINAL, 500, 601));

      assertThat(violations(0)).containsExactly("timers: CANCELLED-0 fired after it was cancelled");
    }

    @Test
    void allowsATimerWhoseCancellationCameTooLate() {
      arrivals.add(new TimerArrival("e", 15, "CANCELLED-0", Role.ORIGINAL, 500, 600));

      assertThat(violations(0)).isEmpty();
    }

    @Test
    void findsATimerThatABadMessageSetOrCancelled() {
      users.set(0, new Input(0, 0, 0, 0, Set.of(Step.THROW), TimerUse.ALONE));
      users.set(1, new Input(0, 0, 0, 0, Set.of(Step.THROW), TimerUse.CANCELLED));
      arrivals.remove(cancellation);

      assertThat(violations(0))
          .hasSize(2)
          .contains("timers: CANCELLED-0 never arrived")
          .anyMatch(violation -> violation.contains("ALONE-0 arrived too often"));
    }

    private Input good(TimerUse use) {
      return new Input(0, 0, 0, 0, Set.of(), use);
    }

    private List<String> violations(long waiting) {
      EndState end = new EndState(Map.of(), List.of(), List.of(), arrivals, waiting);
      return Checker.check(users, end, false).stream()
          .filter(violation -> violation.startsWith("timers"))
          .toList();
    }
  }

  @Test
  void sharesNoCodeWithTheProduct() {
    classes()
        .that()
        .haveNameMatching(".*\\.(.*Checker|Input|Workload|Plan|EndState|Pipe|.*Shelf)(\\$.*)?")
        .should()
        .onlyDependOnClassesThat()
        .resideInAnyPackage(
            "dev.mailroom.chaos",
            "dev.mailroom.testing",
            "java..",
            "org..",
            "com..",
            "redis..",
            "software..")
        .check(new ClassFileImporter().importPackages("dev.mailroom.chaos"));
  }
}
