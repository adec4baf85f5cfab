package dev.mailroom.config.internal.files;

import dev.mailroom.internal.Text;
import dev.mailroom.spi.Setting;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.snakeyaml.engine.v2.nodes.Node;

/**
 * Finds the list in a file that was pasted from the MongoDB shell, Compass or a Node module. It
 * reads constants, and refuses any statement that could change them.
 */
final class ShellFile {
  private static final String NAME = "[\\p{L}_$][\\p{L}\\p{N}_$]*+";
  private static final String QUOTED = "(?:'[^'\\n]*+'|\"[^\"\\n]*+\")";
  private static final String NAMES = "\\{[\\w$\\s,]*+}";

  /** Matches what is skipped: imports, {@code use(...)}, and exports of constants by name. */
  private static final Pattern WITHOUT_EFFECT =
      Pattern.compile(
          String.join(
              "|",
              ";",
              "['\"]use strict['\"]",
              "use\\(" + QUOTED + "\\)",
              "import\\s[\\w$\\s,{}*]*+" + QUOTED,
              "(?:const|let|var)\\s*+(?:%s|%s)\\s*+=\\s*+require\\(%s\\)[\\w.]*+"
                  .formatted(NAME, NAMES, QUOTED),
              "(?:export|module\\.exports\\s*+=)\\s*+" + NAMES));

  /** Matches the declaration of a constant, which may have a TypeScript type. */
  private static final Pattern CONSTANT =
      Pattern.compile("(?:export\\s++)?(?:const|let|var)\\s++(" + NAME + ")\\s*+(?::[^=;\\n]*+)?=");

  private static final Pattern EXPORT =
      Pattern.compile("export\\s++default\\b|(?:module\\.)?exports(?:\\." + NAME + ")?\\s*+=");

  private static final Pattern AGGREGATE =
      Pattern.compile(
          "(?:await\\s++)?db(?:\\s*+\\.(?!aggregate\\s*+\\()%s(?:\\(\\s*+%s\\s*+\\))?+|\\[%2$s])*+"
                  .formatted(NAME, QUOTED)
              + "\\s*+\\.aggregate\\s*+\\(");

  private static final Pattern PRINT_CALL = Pattern.compile("\\.(?:toArray|pretty)\\(\\)");

  /** The options of an aggregation that change none of its results. */
  private static final List<String> HARMLESS_OPTIONS =
      List.of("allowDiskUse", "maxTimeMS", "batchSize", "cursor", "comment", "hint");

  private final ShellScanner in;
  private final ShellValueParser values;

  private ShellFile(YamlFile file, String text) {
    this.in = new ShellScanner(file, text);
    this.values = new ShellValueParser(in);
  }

  static Node parse(YamlFile file, String text) {
    return new ShellFile(file, text).statements();
  }

  private Node statements() {
    Node result = null;
    while (!in.isAtEnd()) {
      if (in.take(WITHOUT_EFFECT).isPresent()) {
        continue;
      }
      if (result != null) {
        throw in.error("more text follows the list");
      }
      Optional<MatchResult> constant = in.take(CONSTANT);
      if (constant.isPresent()) {
        values.define(constant.get().group(1));
      } else if (in.take(AGGREGATE).isPresent()) {
        result = aggregation();
      } else {
        in.take(EXPORT);
        result = values.value();
      }
    }
    return result == null ? onlyList() : result;
  }

  private Node aggregation() {
    Node stages = values.value();
    if (in.take(',') && in.peek() != ')') {
      for (var entry : in.entriesOf(values.value()).entrySet()) {
        Setting option = entry.getValue();
        if (!HARMLESS_OPTIONS.contains(entry.getKey())) {
          throw option.error(
              "the option %s could change the results, and a pipeline here takes none; remove it"
                  .formatted(option.name()));
        }
      }
      in.take(',');
    }
    if (!in.take(')')) {
      throw in.unexpected("the ) of aggregate");
    }
    in.take(PRINT_CALL);
    return stages;
  }

  private Node onlyList() {
    Map<String, Node> lists = values.unusedLists();
    if (lists.size() != 1) {
      throw in.error(
          lists.isEmpty()
              ? "the file holds no list"
              : "the file holds several lists (%s); keep one, or end with module.exports = its name"
                  .formatted(Text.oneLine(String.join(", ", lists.keySet()))));
    }
    return lists.values().iterator().next();
  }
}
