package dev.mailroom.chaos;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.importer.ClassFileImporter;
import dev.mailroom.chaos.EndState.Arrival;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.bson.Document;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CheckerTest {
  private final List<Input> inputs =
      List.of(
          new Input(0, 0, 10, "a", true, Input.Kind.GOOD),
          new Input(1, 0, 30, "a", true, Input.Kind.GOOD),
          new Input(2, 0, 50, "a", true, Input.Kind.BAD));
  private final Map<String, Long> key = new HashMap<>(Map.of("count", 2L, "sum", 40L, "a", 1L));
  private final List<Document> failed =
      new ArrayList<>(List.of(Document.parse(inputs.get(2).toJson())));
  private final Arrival first = new Arrival("x", 0, 0, 1);
  private final Arrival second = new Arrival("y", 1, 0, 2);

  @Test
  void allowsARepeatThatComesLater() {
    assertThat(broken(first, second, first)).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({"count, 1, 1", "count, 3, 2", "sum, 20, 2", "a, 0, 3"})
  void findsAWrongDocument(String field, long value, String guarantee) {
    key.put(field, value);

    assertThat(broken(first, second)).containsExactly(guarantee);
  }

  @Test
  void findsARecordThatIsMissingOvertakenOrUnderANewId() {
    assertThat(
            List.of(
                broken(first),
                broken(second, first),
                broken(first, second, new Arrival("z", 1, 0, 2))))
        .containsOnly(List.of("4"));
  }

  @Test
  void findsAGroupThatRanOutOfOrder() {
    assertThat(broken(new Arrival("y", 1, 0, 1), new Arrival("x", 0, 0, 2))).containsExactly("5");
  }

  @Test
  void findsTheWrongMessageInFailed() {
    failed.set(0, Document.parse(inputs.get(0).toJson()));

    assertThat(broken(first, second)).containsExactlyInAnyOrder("1", "6");
  }

  private List<String> broken(Arrival... arrivals) {
    return Checker.check(inputs, new EndState(Map.of(0, key), failed, List.of(arrivals)), true)
        .stream()
        .map(violation -> violation.substring(0, 1))
        .distinct()
        .toList();
  }

  @Test
  void sharesNoCodeWithTheProduct() {
    classes()
        .that()
        .haveNameMatching(".*\\.(Checker|Input|EndState|Pipe|Shelf)(\\$.*)?")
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
