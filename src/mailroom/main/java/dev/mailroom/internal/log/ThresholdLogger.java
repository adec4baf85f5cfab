package dev.mailroom.internal.log;

import org.jspecify.annotations.Nullable;
import org.slf4j.event.Level;
import org.slf4j.helpers.LegacyAbstractLogger;

/** A logger that takes the lines at or above one level. */
public abstract class ThresholdLogger extends LegacyAbstractLogger {
  private static final long serialVersionUID = 1;

  private final Level least;

  protected ThresholdLogger(Level least) {
    this.least = least;
  }

  @Override
  public boolean isTraceEnabled() {
    return least.toInt() <= Level.TRACE.toInt();
  }

  @Override
  public boolean isDebugEnabled() {
    return least.toInt() <= Level.DEBUG.toInt();
  }

  @Override
  public boolean isInfoEnabled() {
    return least.toInt() <= Level.INFO.toInt();
  }

  @Override
  public boolean isWarnEnabled() {
    return least.toInt() <= Level.WARN.toInt();
  }

  @Override
  public boolean isErrorEnabled() {
    return true;
  }

  @Override
  protected @Nullable String getFullyQualifiedCallerName() {
    return null;
  }
}
