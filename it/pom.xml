<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.rdmo</groupId>
    <artifactId>rdmo</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>rdmo-it</artifactId>
  <description>Tests of the whole product, in real processes</description>

  <properties>
    <maven.install.skip>true</maven.install.skip>
    <maven.source.skip>true</maven.source.skip>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.rdmo</groupId>
      <artifactId>rdmo-cli</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.rdmo</groupId>
      <artifactId>rdmo-examples</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.rdmo</groupId>
      <artifactId>rdmo-bench</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.rdmo</groupId>
      <artifactId>rdmo-ops</artifactId>
      <version>${project.version}</version>
      <type>test-jar</type>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.junit.platform</groupId>
      <artifactId>junit-platform-launcher</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>com.tngtech.archunit</groupId>
      <artifactId>archunit</artifactId>
      <version>1.5.0</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.fabric8</groupId>
      <artifactId>kubernetes-model-apps</artifactId>
      <version>7.9.0</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>com.fasterxml.jackson.dataformat</groupId>
      <artifactId>jackson-dataformat-yaml</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.seleniumhq.selenium</groupId>
      <artifactId>selenium-chrome-driver</artifactId>
      <version>4.53.0</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>com.code-intelligence</groupId>
      <artifactId>jazzer</artifactId>
      <version>0.30.0</version>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
