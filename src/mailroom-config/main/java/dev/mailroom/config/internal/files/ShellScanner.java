package dev.mailroom.config.internal.files;

import dev.mailroom.config.ConfigException;
import dev.mailroom.internal.Text;
import dev.mailroom.spi.Setting;
import java.util.Map;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.snakeyaml.engine.v2.nodes.Node;

/** Reads the tokens of a file in MongoDB shell syntax, skipping white space and comments. */
final class ShellScanner {
  static final char END = '\0';

  private static final Pattern SPACE =
      Pattern.compile("(?:[\\s\\h\\uFEFF]++|//[^\\r\\n]*+|/\\*(?s:.*?)\\*/)");
  private static final Pattern UNICODE = Pattern.compile("u([0-9a-fA-F]{4})");
  private static final Map<Character, Character> ESCAPES =
      Map.of(
          'n', '\n', 't', '\t', 'r', '\r', 'b', '\b', 'f', '\f', '/', '/', '\\', '\\', '"', '"',
          '\'', '\'', '`', '`');

  private final YamlFile file;
  private final String text;
  private int position;
  private int line = 1;

  ShellScanner(YamlFile file, String text) {
    this.file = file;
    this.text = text;
  }

  int line() {
    return line;
  }

  /** Returns the next character without consuming it, or {@link #END}. */
  char peek() {
    while (matchHere(SPACE).isPresent()) {
      // Comments and space can follow each other.
    }
    return position < text.length() ? text.charAt(position) : END;
  }

  boolean isAtEnd() {
    return peek() == END && position == text.length();
  }

  boolean take(char expected) {
    boolean there = peek() == expected;
    position += there ? 1 : 0;
    return there;
  }

  Optional<MatchResult> take(Pattern pattern) {
    peek();
    return matchHere(pattern);
  }

  boolean isAtString() {
    return "\"'`".indexOf(peek()) >= 0;
  }

  String string() {
    if (text.startsWith("```", position)) {
      throw error("the file has a Markdown code fence; remove the lines with ```");
    }
    char quote = text.charAt(position++);
    StringBuilder value = new StringBuilder();
    while (position < text.length() && text.charAt(position) != '\n') {
      if (quote == '`' && text.startsWith("${", position)) {
        throw error("the file cannot fill in a template; write the text out");
      }
      char next = text.charAt(position++);
      if (next == quote) {
        return value.toString();
      }
      value.append(next == '\\' ? escape() : next);
    }
    throw error("a string is not closed");
  }

  private char escape() {
    Character plain = position < text.length() ? ESCAPES.get(text.charAt(position)) : null;
    if (plain != null) {
      position++;
      return plain;
    }
    Optional<MatchResult> unicode = matchHere(UNICODE);
    if (unicode.isEmpty()) {
      throw error("a string has an unknown escape; write \\\\ for a backslash");
    }
    return (char) Integer.parseInt(unicode.get().group(1), 16);
  }

  private Optional<MatchResult> matchHere(Pattern pattern) {
    Matcher matcher = pattern.matcher(text).region(position, text.length());
    if (!matcher.lookingAt()) {
      return Optional.empty();
    }
    position = matcher.end();
    line += (int) matcher.group().chars().filter(c -> c == '\n').count();
    return Optional.of(matcher);
  }

  /** Returns the entries of a map that was read from this file. */
  Map<String, Setting> entriesOf(Node map) {
    return new YamlSetting(file, "this", map).map();
  }

  ConfigException unexpected(String wanted) {
    String found =
        isAtEnd()
            ? "the end of the file"
            : Text.oneLine(Character.toString(text.codePointAt(position)));
    return error("expected " + wanted + ", and found " + found);
  }

  ConfigException error(String problem) {
    return file.error(line, problem);
  }
}
