package dev.mailroom.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.mailroom.Outage;
import dev.mailroom.config.ConfigException;
import dev.mailroom.internal.log.LogProvider;
import dev.mailroom.operations.internal.Refusal;
import java.io.OutputStreamWriter;
import java.io.PrintWriter;
import java.nio.file.Path;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.IVersionProvider;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.ScopeType;

/** The {@code mailroom} command. */
@Command(
    name = "mailroom",
    description = "Takes messages from a queue and applies each one to a database exactly once.",
    subcommands = {
      DemoCommand.class,
      RunCommand.class,
      ConsoleCommand.class,
      SendCommand.class,
      CheckCommand.class,
      InitCommand.class,
      StatusCommand.class,
      FindCommand.class,
      FailedCommand.class,
      OutboxCommand.class,
      TimersCommand.class,
      ReplayCommand.class,
      TransformCommand.class,
      TestCommand.class
    },
    mixinStandardHelpOptions = true,
    scope = ScopeType.INHERIT,
    versionProvider = Main.Version.class,
    exitCodeListHeading = "%nExit status:%n",
    exitCodeList = {"0:done", "1:failed", "2:wrong call or config"})
public final class Main {
  @Option(
      names = {"-c", "--config"},
      paramLabel = "FILE",
      scope = ScopeType.INHERIT,
      description = "The config file (default: mailroom.yaml).")
  Path configFile = Path.of("mailroom.yaml");

  private Main() {}

  enum LogFormat {
    TEXT,
    JSON
  }

  @Option(
      names = "--log-format",
      paramLabel = "FORMAT",
      scope = ScopeType.INHERIT,
      description = "text or json (default: MAILROOM_LOG_FORMAT, else text).")
  void logFormat(LogFormat format) {
    System.setProperty(LogProvider.FORMAT, format.name());
  }

  public static void main(String[] args) {
    System.exit(
        new CommandLine(new Main())
            .setExpandAtFiles(false)
            .setCaseInsensitiveEnumValuesAllowed(true)
            .setOut(new PrintWriter(new OutputStreamWriter(System.out, UTF_8), true))
            .setErr(new PrintWriter(new OutputStreamWriter(System.err, UTF_8), true))
            .setExecutionExceptionHandler(Main::report)
            .execute(args));
  }

  private static int report(Exception error, CommandLine command, ParseResult call)
      throws Exception {
    boolean isWrongCall = error instanceof ConfigException || error instanceof Refusal;
    if (!(isWrongCall || error instanceof Outage || error instanceof CommandFailed)) {
      throw error;
    }
    command.getErr().println(error.getMessage());
    return isWrongCall ? ExitCode.USAGE : ExitCode.SOFTWARE;
  }

  static final class Version implements IVersionProvider {
    @Override
    public String[] getVersion() {
      return new String[] {"mailroom " + Main.class.getPackage().getImplementationVersion()};
    }
  }
}
