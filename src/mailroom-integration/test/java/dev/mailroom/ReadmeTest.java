package dev.mailroom;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.mailroom.config.internal.Config;
import dev.mailroom.config.internal.Wiring;
import dev.mailroom.memory.MemoryStore;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.tools.ToolProvider;
import org.bson.BsonInt32;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ReadmeTest {
  @TempDir Path folder;

  @Test
  void hasJavaThatCompiles() throws IOException {
    String[] importsAndCode = block("java").split("\n\n", 2);
    Path source =
        Files.writeString(
            folder.resolve("Readme.java"),
            """
            %s
            class Readme {
              record Order(String id, String sku, int count) {}
              record Stock(int count) { Stock minus(int taken) { return new Stock(count - taken); } }
              record Shipment(String order) { static Shipment of(Order order) { return new Shipment(order.id()); } }

              void run() { %s }
            }
            """
                .formatted(importsAndCode[0], importsAndCode[1]));
    ByteArrayOutputStream errors = new ByteArrayOutputStream();

    int status =
        ToolProvider.getSystemJavaCompiler()
            .run(
                null,
                null,
                errors,
                "-proc:none",
                "-cp",
                System.getProperty("java.class.path"),
                source.toString());

    assertThat(status).as(errors.toString(UTF_8)).isZero();
  }

  @Test
  void hasAConfigThatRuns() throws Exception {
    MemoryStore store = new MemoryStore();
    Config config =
        Config.read(Files.writeString(folder.resolve("mailroom.yaml"), block("yaml")), Map.of());
    try (Wiring mailroom = Wiring.of(config).useStore(store).offline()) {
      String event = Files.readAllLines(Path.of("examples", "shifts", "events.jsonl")).get(0);
      mailroom.iterator("shifts").handle(Message.builder("shift-events", "1", event).build());
    }

    assertThat(store.documents("shifts"))
        .singleElement()
        .extracting(shift -> shift.get("shift_id"))
        .isEqualTo(new BsonInt32(7));
  }

  @Test
  void linksOnlyToFilesAndHeadingsThatExist() throws IOException {
    List<Path> pages =
        new ArrayList<>(
            List.of(Path.of("README.md"), Path.of("CONTRIBUTING.md"), Path.of("CHANGELOG.md")));
    try (Stream<Path> docs = Files.list(Path.of("docs"))) {
      docs.filter(page -> page.toString().endsWith(".md")).forEach(pages::add);
    }
    for (Path page : pages) {
      for (Matcher link =
              Pattern.compile("]\\(([\\w./-]*)(?:#([\\w-]+))?\\)").matcher(Files.readString(page));
          link.find(); ) {
        Path target = link.group(1).isEmpty() ? page : page.resolveSibling(link.group(1));
        assertThat(target).as("a link in %s", page).exists();
        if (link.group(2) != null) {
          assertThat(
                  Files.readAllLines(target).stream()
                      .filter(line -> line.startsWith("#"))
                      .map(ReadmeTest::anchor))
              .as("a link in %s", page)
              .contains(link.group(2));
        }
      }
    }
  }

  private static String anchor(String heading) {
    return heading.replaceAll("[^\\w -]", "").strip().replace(' ', '-').toLowerCase(Locale.ROOT);
  }

  private static String block(String language) throws IOException {
    Matcher block =
        Pattern.compile("(?s)```" + language + "\n(.*?)```")
            .matcher(Files.readString(Path.of("README.md")));
    assertThat(block.find()).isTrue();
    return block.group(1);
  }
}
