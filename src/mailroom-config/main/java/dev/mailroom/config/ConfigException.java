package dev.mailroom.config;

/** A config that cannot be used. The message starts with the file and line, where there is one. */
public final class ConfigException extends RuntimeException {
  private static final long serialVersionUID = 1;

  public ConfigException(String message) {
    super(message);
  }
}
