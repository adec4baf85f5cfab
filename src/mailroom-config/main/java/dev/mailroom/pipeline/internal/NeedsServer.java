package dev.mailroom.pipeline.internal;

/**
 * Ends a compilation, or the run of one document, at something that the JVM cannot promise to do
 * exactly as MongoDB does. The feature never quotes a document.
 */
public final class NeedsServer extends RuntimeException {
  private static final long serialVersionUID = 1;

  public final String feature;

  public NeedsServer(String feature) {
    super(feature, null, false, false);
    this.feature = feature;
  }
}
