package dev.mailroom.pipeline.internal;

/**
 * Thrown while compiling a pipeline or running one document, at a feature for which the JVM cannot
 * guarantee MongoDB's exact result. The message names the feature, and never quotes a document.
 */
public final class NeedsServer extends RuntimeException {
  private static final long serialVersionUID = 1;

  public NeedsServer(String feature) {
    super(feature, null, false, false);
  }
}
