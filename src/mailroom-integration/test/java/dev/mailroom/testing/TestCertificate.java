package dev.mailroom.testing;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.security.Key;
import java.security.KeyStore;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;

/** A self-signed certificate for 127.0.0.1, in the PEM files that servers read. */
public record TestCertificate(Path certificate, Path key, Path both) {
  public static TestCertificate in(Path folder) throws Exception {
    Path store = folder.resolve("server.p12");
    List<String> command =
        new ArrayList<>(
            List.of(
                Path.of(System.getProperty("java.home"), "bin", "keytool").toString(),
                "-keystore",
                store.toString()));
    command.addAll(
        List.of(
            "-genkeypair -alias a -keyalg EC -storepass secret -dname CN=test -ext SAN=ip:127.0.0.1"
                .split(" ", -1)));
    assertThat(new ProcessBuilder(command).start().waitFor()).isZero();
    KeyStore keys = KeyStore.getInstance(store.toFile(), "secret".toCharArray());
    Key secret = keys.getKey("a", "secret".toCharArray());
    String certificate = pem("CERTIFICATE", keys.getCertificate("a").getEncoded());
    String key = pem("PRIVATE KEY", secret.getEncoded());
    return new TestCertificate(
        Files.writeString(folder.resolve("certificate.pem"), certificate),
        Files.writeString(folder.resolve("key.pem"), key),
        Files.writeString(folder.resolve("both.pem"), certificate + key));
  }

  private static String pem(String kind, byte[] bytes) {
    return "-----BEGIN %s-----\n%s\n-----END %1$s-----\n"
        .formatted(kind, Base64.getMimeEncoder(64, new byte[] {'\n'}).encodeToString(bytes));
  }
}
