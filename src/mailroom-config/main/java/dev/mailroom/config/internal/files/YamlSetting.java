package dev.mailroom.config.internal.files;

import dev.mailroom.config.ConfigException;
import dev.mailroom.internal.Suggestions;
import dev.mailroom.internal.Text;
import dev.mailroom.spi.Section;
import dev.mailroom.spi.Setting;
import java.nio.file.Files;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.snakeyaml.engine.v2.exceptions.Mark;
import org.snakeyaml.engine.v2.nodes.MappingNode;
import org.snakeyaml.engine.v2.nodes.Node;
import org.snakeyaml.engine.v2.nodes.NodeTuple;
import org.snakeyaml.engine.v2.nodes.ScalarNode;
import org.snakeyaml.engine.v2.nodes.SequenceNode;
import org.snakeyaml.engine.v2.nodes.Tag;

/** A {@link Setting} as the YAML parser or {@link ShellValueParser} has read it. */
public record YamlSetting(YamlFile file, String name, Node node, int line) implements Setting {
  private static final Pattern VARIABLE = Pattern.compile("\\$(\\$?)\\{(\\w+)(?::-([^}]*))?}");

  YamlSetting(YamlFile file, String name, Node node) {
    this(file, name, node, lineOf(node));
  }

  /** Casts a setting. The config reader creates no other implementation. */
  public static YamlSetting of(Setting setting) {
    return (YamlSetting) setting;
  }

  /** Reads one text, or a list of them that is not empty. */
  public static List<String> texts(Setting setting) {
    return setting.oneOrMany().stream().map(Setting::text).toList();
  }

  @Override
  public ConfigException error(String problem) {
    return file.error(line, problem);
  }

  @Override
  public <T> T checked(Supplier<T> step) {
    try {
      return step.get();
    } catch (IllegalArgumentException e) {
      throw error(String.valueOf(e.getMessage()));
    }
  }

  @Override
  public boolean isList() {
    return node instanceof SequenceNode;
  }

  @Override
  public boolean isMap() {
    return node instanceof MappingNode;
  }

  @Override
  public String text() {
    if (node.getTag().equals(Tag.NULL)) {
      throw error(name + " has no value");
    }
    String text = scalar();
    if (text.isBlank()) {
      throw error(name + " must not be empty");
    }
    return text;
  }

  @Override
  public String written() {
    if (!(node instanceof ScalarNode scalar)) {
      throw error(name + " must be a single value");
    }
    return scalar.getValue();
  }

  @Override
  public String scalar() {
    Map<String, String> variables = file.variables();
    return variables == null
        ? written()
        : VARIABLE
            .matcher(written())
            .replaceAll(use -> Matcher.quoteReplacement(fill(use, variables)));
  }

  private String fill(MatchResult use, Map<String, String> variables) {
    if (!use.group(1).isEmpty()) {
      return use.group().substring(1);
    }
    String value = variables.get(use.group(2));
    if ((value == null || value.isEmpty()) && use.group(3) != null) {
      return use.group(3);
    }
    if (value == null) {
      throw error(
          "the variable %s is not set; export it, or give a default with ${%1$s:-value}"
              .formatted(use.group(2)));
    }
    return value;
  }

  /** Returns the file that this value names, or throws if it does not exist. */
  public YamlFile existingFile() {
    YamlFile named = checked(() -> file.sibling(text()));
    if (!Files.exists(named.path())) {
      throw error(
          "there is no file " + named.path() + "; a path is relative to the file that names it");
    }
    return named;
  }

  /** Returns this value, or the list in the file that it names if it is a path. */
  public Setting inlineOrFromFile() {
    return isList() || isMap() ? this : existingFile().readList();
  }

  @Override
  public int integer() {
    if (!text().matches("-?\\d{1,9}")) {
      throw error(name + " must be a whole number");
    }
    return Integer.parseInt(text());
  }

  @Override
  public boolean flag() {
    if (!text().matches("true|True|TRUE|false|False|FALSE")) {
      throw error(name + " must be true or false");
    }
    return Boolean.parseBoolean(text());
  }

  @Override
  public String oneOf(String... choices) {
    if (!List.of(choices).contains(text())) {
      throw error(name + " must be " + String.join(" or ", choices));
    }
    return text();
  }

  @Override
  public Duration duration() {
    if (text().equals("0")) {
      return Duration.ZERO;
    }
    String problem = name + " must be a whole number with a unit, such as 500ms, 30s, 15m or 2h";
    return Text.duration(text()).orElseThrow(() -> error(problem));
  }

  @Override
  public List<Setting> list() {
    if (!(node instanceof SequenceNode sequence)) {
      throw error(name + " must be a list");
    }
    return sequence.getValue().stream()
        .<Setting>map(item -> new YamlSetting(file, "an item of " + name, item))
        .toList();
  }

  @Override
  public List<Setting> oneOrMany() {
    if (isList() && list().isEmpty()) {
      throw error(name + " must not be empty");
    }
    return isList() ? list() : List.of(this);
  }

  @Override
  public Map<String, Setting> map() {
    if (!(node instanceof MappingNode mapping)) {
      throw error(name + " must be a map of keys and values");
    }
    Map<String, Setting> entries = new LinkedHashMap<>();
    for (NodeTuple entry : mapping.getValue()) {
      int keyLine = lineOf(entry.getKeyNode());
      if (!(entry.getKeyNode() instanceof ScalarNode key)) {
        throw file.error(
            keyLine, "a key must be plain text; inside { } or [ ], put \"${VARIABLE}\" in quotes");
      }
      YamlSetting value =
          new YamlSetting(file, Text.oneLine(key.getValue()), entry.getValueNode(), keyLine);
      if (entries.put(key.getValue(), value) != null) {
        throw value.error("the key \"" + value.name + "\" appears twice");
      }
    }
    return entries;
  }

  @Override
  public Section section(List<String> known) {
    return section(known, "");
  }

  /** Works as {@link #section(List)}, and adds a hint if an unknown key resembles no known one. */
  public Section section(List<String> known, String hint) {
    Map<String, Setting> entries = map();
    for (var entry : entries.entrySet()) {
      String key = entry.getKey();
      if (!known.contains(key)) {
        String advice = Suggestions.suggestion(key, known);
        // A short key resembles others by chance: without mailroom-sns, "sns" is no typo of "sqs".
        if (!hint.isEmpty() && (key.length() <= 3 || !advice.startsWith("did you mean"))) {
          advice = "the choices are " + String.join(", ", known) + hint;
        }
        throw entry.getValue().error("unknown key \"" + entry.getValue().name() + "\"; " + advice);
      }
    }
    return new Section(this, entries);
  }

  private static int lineOf(Node node) {
    return node.getStartMark().map(Mark::getLine).orElse(0) + 1;
  }
}
