package dev.mailroom.internal;

import java.util.Optional;

/** Explains a failed TLS handshake, which drivers report as a server that does not answer. */
public final class Tls {
  private Tls() {}

  /** What is wrong, if the text of a driver's error shows a handshake that failed. */
  public static Optional<String> problemIn(String error, String server) {
    if (error.contains("PKIX path") || error.contains("trustAnchors")) {
      String state =
          error.contains("validity check failed")
              ? "has expired, or is not valid yet"
              : "is not trusted; add its authority to the trust store (-Djavax.net.ssl.trustStore)";
      return Optional.of(server + "'s TLS certificate " + state);
    }
    if (error.contains("No subject alternative") || error.contains("No name matching")) {
      return Optional.of(
          server + "'s TLS certificate is for another host name; connect by a name that it lists");
    }
    String advice = "check that it has TLS on, and whether it wants a client certificate";
    return error.contains("SSLHandshakeException")
        ? Optional.of("the TLS handshake with " + server + " failed; " + advice)
        : Optional.empty();
  }
}
