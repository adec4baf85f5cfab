package dev.mailroom.pipeline;

/** Ends a compilation at something that only MongoDB can be trusted with. */
final class NeedsServer extends RuntimeException {
  private static final long serialVersionUID = 1;

  final String feature;

  NeedsServer(String feature) {
    super(feature, null, false, false);
    this.feature = feature;
  }
}
