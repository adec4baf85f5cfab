package dev.mailroom.spring.internal;

import dev.mailroom.Outage;
import dev.mailroom.Reject;
import dev.mailroom.internal.Text;
import java.util.function.Supplier;
import org.springframework.boot.diagnostics.AbstractFailureAnalyzer;
import org.springframework.boot.diagnostics.FailureAnalysis;

/** Stops the start of an application whose listeners or settings cannot work. */
public final class StartRefused extends RuntimeException {
  private static final long serialVersionUID = 1;

  public StartRefused(String problem) {
    super(problem);
  }

  public StartRefused(String problem, Throwable cause) {
    super(problem, cause);
  }

  /** Runs a step of the start, and names the subject in its error. */
  public static <T> T about(String subject, Supplier<T> step) {
    try {
      return step.get();
    } catch (Outage | Reject | IllegalArgumentException | IllegalStateException e) {
      throw new StartRefused(subject + ": " + Text.firstLine(e), e);
    }
  }

  /** As {@link #about}, for a step without a result. */
  public static void check(String subject, Runnable step) {
    about(
        subject,
        () -> {
          step.run();
          return true;
        });
  }

  /** Has Spring Boot print the problem in place of a stack trace. */
  static final class Analyzer extends AbstractFailureAnalyzer<StartRefused> {
    @Override
    protected FailureAnalysis analyze(Throwable failure, StartRefused cause) {
      return new FailureAnalysis("Mailroom: " + cause.getMessage(), null, cause);
    }
  }
}
