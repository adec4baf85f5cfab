package dev.mailroom.store.spi;

/** Thrown for a pipeline that cannot run on any message. */
public final class InvalidPipeline extends IllegalArgumentException {
  private static final long serialVersionUID = 1;

  public InvalidPipeline(String cause) {
    super(cause);
  }
}
