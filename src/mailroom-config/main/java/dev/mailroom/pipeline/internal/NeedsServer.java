package dev.mailroom.pipeline.internal;

/**
 * Thrown while compiling a pipeline or running one document, at a feature for which the JVM cannot
 * guarantee MongoDB's exact result. The feature's description never quotes a document.
 */
public final class NeedsServer extends RuntimeException {
  private static final long serialVersionUID = 1;

  public final String feature;

  public NeedsServer(String feature) {
    super(feature, null, false, false);
    this.feature = feature;
  }
}
