package dev.mailroom.config.internal.files;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.mailroom.config.ConfigException;
import dev.mailroom.internal.Text;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.snakeyaml.engine.v2.api.LoadSettings;
import org.snakeyaml.engine.v2.api.lowlevel.Compose;
import org.snakeyaml.engine.v2.exceptions.Mark;
import org.snakeyaml.engine.v2.exceptions.MarkedYamlEngineException;
import org.snakeyaml.engine.v2.exceptions.YamlEngineException;
import org.snakeyaml.engine.v2.nodes.Node;
import org.snakeyaml.engine.v2.schema.CoreSchema;

/** A file of settings. If {@code variables} is null, a {@code ${NAME}} in it stays as it is. */
public record YamlFile(Path path, @Nullable Map<String, String> variables) {
  private static final int MAX_BYTES = 2 * 1024 * 1024;

  /** Text copied from a web page can have no-break spaces, which YAML does not treat as spaces. */
  private static final Pattern NO_BREAK_SPACE =
      Pattern.compile("(?m)^[ -]*+(?:[\\w$.-]++:)?\\u00A0");

  /** Reads the file as one YAML document. */
  public YamlSetting read() {
    return read(this::parseYaml);
  }

  private Node parseYaml(String text) {
    Matcher pasted = NO_BREAK_SPACE.matcher(text);
    if (pasted.find()) {
      int line = (int) text.substring(0, pasted.end()).lines().count();
      throw error(
          line, "a no-break space stands where YAML needs a plain one; type the line again");
    }
    return new Compose(LoadSettings.builder().setSchema(new CoreSchema()).build())
        .composeString(text)
        .orElseThrow(() -> new ConfigException(path + ": the file is empty"));
  }

  /** Reads stages or routes: as YAML if the extension says so, else as JSON or shell syntax. */
  public YamlSetting readList() {
    return path.toString().matches("(?i).*\\.ya?ml")
        ? read()
        : read(text -> ShellFile.parse(this, text));
  }

  private YamlSetting read(Function<String, Node> parser) {
    try (InputStream in = Files.newInputStream(path)) {
      byte[] bytes = in.readNBytes(MAX_BYTES + 1);
      if (bytes.length > MAX_BYTES) {
        throw new ConfigException(path + ": the file is larger than 2 MiB");
      }
      String text = UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
      return new YamlSetting(this, "the file", parser.apply(text));
    } catch (NoSuchFileException e) {
      throw new ConfigException(path + ": there is no such file");
    } catch (CharacterCodingException e) {
      throw new ConfigException(path + ": the file is not UTF-8 text; save it as UTF-8");
    } catch (IOException e) {
      throw new ConfigException(path + ": cannot read the file: " + Text.firstLine(e));
    } catch (MarkedYamlEngineException e) {
      // The parser's full message quotes the line, which may hold a password.
      int line = e.getProblemMark().map(Mark::getLine).orElse(0) + 1;
      throw error(line, "not valid YAML: " + Text.oneLine(e.getProblem()));
    } catch (YamlEngineException e) {
      throw new ConfigException(path + ": not valid YAML: " + Text.firstLine(e));
    } catch (StackOverflowError e) {
      throw new ConfigException(path + ": the file nests too deeply");
    }
  }

  /** Returns the file at a path that is relative to this file. */
  YamlFile sibling(String relative) {
    return new YamlFile(path.resolveSibling(relative), variables);
  }

  ConfigException error(int line, String problem) {
    return new ConfigException(path + ":" + line + ": " + problem);
  }
}
