package dev.mailroom.internal;

import java.util.Optional;

/** Explains a failed TLS handshake, which drivers report as a server that does not answer. */
public final class Tls {
  private Tls() {}

  /** What is wrong, if the text of a driver's error shows a handshake that failed. */
  public static Optional<String> problemIn(String error, String server) {
    if (error.contains("PKIX path") || error.contains("trustAnchors")) {
      return Optional.of(
          error.contains("validity check failed")
              ? server + "'s TLS certificate has expired, or is not valid yet"
              : server
                  + "'s TLS certificate is not trusted; add its authority to the trust store (-Djavax.net.ssl.trustStore)");
    }
    if (error.contains("No subject alternative") || error.contains("No name matching")) {
      return Optional.of(
          server + "'s TLS certificate is for another host name; connect by a name that it lists");
    }
    return error.contains("SSLHandshakeException")
        ? Optional.of(
            "the TLS handshake with "
                + server
                + " failed; check that it has TLS on, and whether it wants a client certificate")
        : Optional.empty();
  }
}
