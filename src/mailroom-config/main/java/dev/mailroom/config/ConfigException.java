package dev.mailroom.config;

/** Reports an unusable config. The message starts with the file and line, if there is one. */
public final class ConfigException extends RuntimeException {
  private static final long serialVersionUID = 1;

  public ConfigException(String message) {
    super(message);
  }
}
