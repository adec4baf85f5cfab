package dev.mailroom;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
  private static final JavaClasses SOURCE =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .importPackages("dev.mailroom");

  private static final List<String> EVERYWHERE =
      List.of(
          "dev.mailroom",
          "dev.mailroom.support",
          "java..",
          "javax.net.ssl",
          "org.jspecify..",
          "org.slf4j..",
          "com.fasterxml.jackson..");
  private static final String LIBRARIES =
      """
      BSON org.bson..
      AWS software.amazon.awssdk..
      MongoDB com.mongodb..
      Lambda com.amazonaws.services.lambda.runtime
      YAML org.snakeyaml..
      Jedis redis.clients..
      Pool org.apache.commons.pool2..
      Schema com.networknt.schema..
      picocli picocli..
      Micrometer io.micrometer..
      HTTP com.sun.net.httpserver
      ElasticMQ org.elasticmq..
      Pekko org.apache.pekko..
      """;

  /** What each package may use besides the contract. */
  private static final String ORDER =
      """
      support:
      consume:
      log:
      metrics: Micrometer
      bson: BSON
      names:
      outbox: names BSON
      store: names outbox bson BSON
      pipeline: bson BSON
      aws: AWS
      sqs: consume aws AWS
      sns: aws AWS
      memory: names store outbox bson BSON
      redis: consume Jedis Pool
      mongodb: names consume store outbox pipeline bson BSON MongoDB
      dynamodb: names store outbox aws bson BSON AWS
      worker: names consume store outbox pipeline bson BSON Schema
      config: names consume store outbox pipeline bson aws sqs sns memory mongodb dynamodb redis worker BSON YAML
      lambda: consume store outbox sqs dynamodb config Lambda
      ops: names store outbox sqs worker config
      cli: consume log metrics ops store outbox pipeline bson sqs memory worker config BSON AWS picocli ElasticMQ Pekko Micrometer HTTP
      """;

  @Test
  void packagesUseOnlyWhatComesBeforeThem() {
    Map<String, List<String>> allowed = new HashMap<>(Map.of("dev.mailroom", EVERYWHERE));
    Map<String, String> libraries =
        LIBRARIES
            .lines()
            .map(line -> line.split(" ", 2))
            .collect(Collectors.toMap(pair -> pair[0], pair -> pair[1]));
    for (String line : ORDER.lines().toList()) {
      List<String> words = List.of(line.split(":? |:", 0));
      List<String> packages = new ArrayList<>(EVERYWHERE);
      words.forEach(word -> packages.add(libraries.getOrDefault(word, "dev.mailroom." + word)));
      allowed.put("dev.mailroom." + words.get(0), packages);
    }

    assertThat(SOURCE.stream().map(JavaClass::getPackageName).distinct())
        .containsExactlyInAnyOrderElementsOf(allowed.keySet());
    allowed.forEach(
        (name, packages) ->
            classes()
                .that()
                .resideInAPackage(name)
                .should()
                .onlyDependOnClassesThat()
                .resideInAnyPackage(packages.toArray(String[]::new))
                .check(SOURCE));
  }

  @Test
  void packagesHaveNoCycles() {
    slices().matching("dev.(**)").should().beFreeOfCycles().check(SOURCE);
  }

  @Test
  void theFaultTestsCheckerSharesNoCodeWithTheProduct() {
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
