package dev.mailroom;

import static com.tngtech.archunit.core.domain.JavaModifier.PROTECTED;
import static com.tngtech.archunit.core.domain.JavaModifier.PUBLIC;
import static com.tngtech.archunit.core.domain.JavaModifier.SYNTHETIC;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaType;
import com.tngtech.archunit.core.domain.properties.HasModifiers;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Checks what the modules' dependencies cannot: the layers inside them, and the API's edge. */
class ArchitectureTest {
  private static final JavaClasses SOURCE =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .withImportOption(location -> !location.contains("-tests.jar"))
          .importPackages("dev.mailroom");

  /** Each layer, with the others that it may use besides the contract. */
  private static final String LAYERS =
      """
      contract:
      consume:
      sqs: consume
      sns: sqs
      redis: consume
      s3:
      opentelemetry:
      metrics:
      store: outbox
      outbox: store
      memory: store outbox
      test: consume store outbox memory
      mongodb: consume store outbox
      dynamodb: store outbox
      postgres: store outbox
      pipeline: store
      worker: consume store outbox
      config: consume sqs store outbox memory pipeline worker
      spring: console operations consume sqs metrics store outbox postgres mongodb dynamodb
      lambda: consume sqs store outbox config
      operations: sqs store outbox
      console: operations store outbox
      replay: store outbox config
      cli: replay console operations consume sqs metrics store outbox memory pipeline worker config
      """;

  @Test
  void layersUseOnlyThoseThatTheyMay() {
    Map<String, List<String>> allowed = new HashMap<>();
    LAYERS
        .lines()
        .map(line -> List.of(line.split(":? |:", 0)))
        .forEach(words -> allowed.put(words.get(0), words));

    assertThat(SOURCE.stream().map(ArchitectureTest::layer).distinct())
        .containsExactlyInAnyOrderElementsOf(allowed.keySet());
    for (JavaClass type : SOURCE) {
      assertThat(
              type.getDirectDependenciesFromSelf().stream()
                  .map(dependency -> dependency.getTargetClass().getBaseComponentType())
                  .filter(used -> used.getName().startsWith("dev.mailroom."))
                  .filter(used -> !layer(used).equals("contract"))
                  .filter(used -> !allowed.get(layer(type)).contains(layer(used))))
          .as("what %s may not use", type.getName())
          .isEmpty();
    }
  }

  @Test
  void publicSignaturesNameNoInternalType() {
    List<String> leaks = new ArrayList<>();
    for (JavaClass type : SOURCE) {
      if (!isIn("internal", type) && isVisible(type)) {
        signatureTypes(type)
            .flatMap(used -> used.getAllInvolvedRawTypes().stream())
            .filter(used -> used.getName().startsWith("dev.mailroom.") && isIn("internal", used))
            .forEach(used -> leaks.add(type.getSimpleName() + " names " + used.getName()));
      }
    }

    assertThat(leaks).isEmpty();
  }

  @Test
  void theApiIsSmallAndEachTypeHasJavadoc() throws IOException {
    List<JavaClass> api =
        SOURCE.stream()
            .filter(type -> type.isTopLevelClass() && isVisible(type))
            .filter(type -> !isIn("internal", type) && !isIn("spi", type))
            .toList();

    assertThat(api).hasSizeBetween(1, 105);
    List<Path> files = sourceFiles();
    for (JavaClass type : api) {
      String name = type.getName().replace('.', '/') + ".java";
      Path file = files.stream().filter(one -> one.endsWith(name)).findFirst().orElseThrow();
      assertThat(Files.readString(file)).as(name).containsPattern("(?ms)^/\\*\\*.*^public ");
    }
  }

  @Test
  void everyPackageStatesItsJob() throws IOException {
    assertThat(sourceFiles().stream().map(Path::getParent).distinct())
        .isNotEmpty()
        .allSatisfy(
            folder ->
                assertThat(folder.resolve("package-info.java"))
                    .content()
                    .startsWith("/**")
                    .contains("@NullMarked"));
  }

  private static List<Path> sourceFiles() throws IOException {
    try (Stream<Path> files = Files.walk(Path.of("src"))) {
      return files.filter(file -> file.toString().matches(".*main.java.*\\.java")).toList();
    }
  }

  private static Stream<JavaType> signatureTypes(JavaClass type) {
    List<JavaType> types = new ArrayList<>(type.getInterfaces());
    type.getSuperclass().ifPresent(types::add);
    type.getFields().stream()
        .filter(ArchitectureTest::isOffered)
        .forEach(field -> types.add(field.getType()));
    type.getCodeUnits().stream()
        .filter(ArchitectureTest::isOffered)
        .forEach(
            method -> {
              types.add(method.getReturnType());
              types.addAll(method.getParameterTypes());
              types.addAll(method.getExceptionTypes());
            });
    return types.stream();
  }

  private static boolean isVisible(JavaClass type) {
    return isOffered(type)
        && type.getEnclosingClass().map(ArchitectureTest::isVisible).orElse(true);
  }

  private static boolean isOffered(HasModifiers member) {
    var modifiers = member.getModifiers();
    return !modifiers.contains(SYNTHETIC)
        && (modifiers.contains(PUBLIC) || modifiers.contains(PROTECTED));
  }

  private static boolean isIn(String kindOfPackage, JavaClass type) {
    return List.of(type.getPackageName().split("\\.", -1)).contains(kindOfPackage);
  }

  /**
   * The package below {@code dev.mailroom}. The root, with its spi and internals, is the contract.
   */
  private static String layer(JavaClass type) {
    String name = type.getPackageName().replaceFirst("^dev\\.mailroom\\.?([^.]*).*", "$1");
    return List.of("", "spi", "internal").contains(name) ? "contract" : name;
  }
}
