package dev.mailroom.mongodb.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.mongodb.ConnectionString;
import com.mongodb.MongoClientSettings;
import com.mongodb.MongoCompressor;
import dev.mailroom.internal.Text;
import java.io.IOException;
import java.io.InputStream;
import java.net.URLDecoder;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;

/** Handles the URI options of other drivers that the Java driver ignores or fails on. */
final class UriOptions {
  private static final Map<String, String> COMPRESSOR_CLASSES =
      Map.of("snappy", "org.xerial.snappy.Snappy", "zstd", "com.github.luben.zstd.Zstd");

  private UriOptions() {}

  /** Sets all of a URI's options, or throws {@link IllegalArgumentException}. */
  static MongoClientSettings.Builder apply(
      ConnectionString uri, MongoClientSettings.Builder settings) {
    settings.applyConnectionString(uri);
    // Client and server negotiate a compressor, so dropping one changes only the bytes sent.
    settings.compressorList(
        uri.getCompressorList().stream().filter(UriOptions::isAvailable).toList());
    boolean allowsTls = !Boolean.FALSE.equals(uri.getSslEnabled());
    boolean namesClientKey = option(uri, "tlsCertificateKeyFile").isPresent();
    Optional<String> authorities = option(uri, "tlsCAFile").filter(file -> allowsTls);
    if (authorities.isPresent() || namesClientKey) {
      // As in other drivers, naming a certificate turns TLS on.
      settings.applyToSslSettings(tls -> tls.enabled(allowsTls));
    }
    if (System.getProperty("javax.net.ssl.keyStore") != null) {
      // The JVM's key and trust stores apply, since our own context would lack the client's key.
      return settings;
    }
    if (namesClientKey) {
      throw new IllegalArgumentException(
          "Java does not read tlsCertificateKeyFile; put the certificate in a PKCS #12 file, and name that in -Djavax.net.ssl.keyStore");
    }
    authorities
        .map(file -> trusting(Path.of(file)))
        .ifPresent(context -> settings.applyToSslSettings(tls -> tls.context(context)));
    return settings;
  }

  private static boolean isAvailable(MongoCompressor compressor) {
    String type = COMPRESSOR_CLASSES.get(compressor.getName());
    return type == null
        || MongoCompressor.class.getResource("/" + type.replace('.', '/') + ".class") != null;
  }

  private static Optional<String> option(ConnectionString uri, String name) {
    return Pattern.compile("(?i)[?&;]" + name + "=([^&;]+)")
        .matcher(uri.getConnectionString())
        .results()
        .map(found -> URLDecoder.decode(found.group(1).replace("+", "%2B"), UTF_8))
        .findFirst();
  }

  private static SSLContext trusting(Path file) {
    try (InputStream in = Files.newInputStream(file)) {
      KeyStore authorities = KeyStore.getInstance(KeyStore.getDefaultType());
      authorities.load(null, null);
      for (Certificate one : CertificateFactory.getInstance("X.509").generateCertificates(in)) {
        authorities.setCertificateEntry("authority " + authorities.size(), one);
      }
      TrustManagerFactory trust =
          TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
      trust.init(authorities);
      SSLContext context = SSLContext.getInstance("TLS");
      context.init(null, trust.getTrustManagers(), null);
      return context;
    } catch (NoSuchFileException e) {
      throw new IllegalArgumentException(
          "tlsCAFile names " + file.toAbsolutePath() + ", and there is no such file");
    } catch (IOException | GeneralSecurityException e) {
      throw new IllegalArgumentException(
          "cannot read the certificates in the tlsCAFile " + file + ": " + Text.firstLine(e));
    }
  }
}
