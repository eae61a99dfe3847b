<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.rdmo</groupId>
    <artifactId>rdmo</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>rdmo-store</artifactId>
  <description>The directory, the queues and the journal, which clients and the worker share</description>

  <properties>
    <test.jvms>1</test.jvms>
  </properties>
  <dependencies>
    <dependency>
      <groupId>io.rdmo</groupId>
      <artifactId>rdmo-ops</artifactId>
    </dependency>
    <dependency>
      <groupId>net.openhft</groupId>
      <artifactId>chronicle-queue</artifactId>
      <version>2026.4</version>
      <exclusions>
        <!-- It reports to a web service whenever a queue opens. -->
        <exclusion>
          <groupId>net.openhft</groupId>
          <artifactId>chronicle-analytics</artifactId>
        </exclusion>
        <!-- Unused, but if present they unpack native libraries and run ldconfig in every client. -->
        <exclusion>
          <groupId>net.openhft</groupId>
          <artifactId>affinity</artifactId>
        </exclusion>
        <exclusion>
          <groupId>net.java.dev.jna</groupId>
          <artifactId>*</artifactId>
        </exclusion>
        <exclusion>
          <groupId>com.github.jnr</groupId>
          <artifactId>*</artifactId>
        </exclusion>
        <!-- For Chronicle's own command-line tools and generated proxies, neither of which rdmo uses. -->
        <exclusion>
          <groupId>commons-cli</groupId>
          <artifactId>commons-cli</artifactId>
        </exclusion>
        <exclusion>
          <groupId>net.openhft</groupId>
          <artifactId>compiler</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-simple</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <executions>
          <execution>
            <id>test-support</id>
            <phase>package</phase>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
