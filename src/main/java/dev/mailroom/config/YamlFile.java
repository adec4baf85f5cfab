package dev.mailroom.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.mailroom.Text;
import java.io.IOException;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Map;
import org.snakeyaml.engine.v2.api.LoadSettings;
import org.snakeyaml.engine.v2.api.lowlevel.Compose;
import org.snakeyaml.engine.v2.exceptions.Mark;
import org.snakeyaml.engine.v2.exceptions.MarkedYamlEngineException;
import org.snakeyaml.engine.v2.exceptions.YamlEngineException;
import org.snakeyaml.engine.v2.schema.CoreSchema;

/** A YAML or JSON file, with the variables that its values may name. */
record YamlFile(Path path, Map<String, String> variables) {
  private static final int MOST_BYTES = 2 * 1024 * 1024;

  /** The file's one document. */
  Setting read() {
    LoadSettings settings = LoadSettings.builder().setSchema(new CoreSchema()).build();
    try {
      if (Files.size(path) > MOST_BYTES) {
        throw new ConfigException(path + ": the file is larger than 2 MiB");
      }
      return new Compose(settings)
          .composeString(Files.readString(path, UTF_8))
          .map(node -> new Setting(this, "the file", node))
          .orElseThrow(() -> new ConfigException(path + ": the file is empty"));
    } catch (NoSuchFileException e) {
      throw new ConfigException(path + ": there is no such file");
    } catch (CharacterCodingException e) {
      throw new ConfigException(path + ": the file is not UTF-8 text; save it as UTF-8");
    } catch (IOException e) {
      throw new ConfigException(path + ": cannot read the file: " + Text.firstLine(e));
    } catch (MarkedYamlEngineException e) {
      // Its full message quotes the line, which may hold a password.
      int line = e.getProblemMark().map(Mark::getLine).orElse(0) + 1;
      throw error(line, "not valid YAML: " + Text.oneLine(e.getProblem()));
    } catch (YamlEngineException e) {
      throw new ConfigException(path + ": not valid YAML: " + Text.firstLine(e));
    } catch (StackOverflowError e) {
      throw new ConfigException(path + ": the file nests too deeply");
    }
  }

  /** Another file, by a path that is relative to this one. */
  YamlFile sibling(String relative) {
    return new YamlFile(path.resolveSibling(relative), variables);
  }

  ConfigException error(int line, String problem) {
    return new ConfigException(path + ":" + line + ": " + problem);
  }
}
