package io.rdmo.it;

import static com.tngtech.archunit.base.DescribedPredicate.not;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.type;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaMember;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import io.rdmo.Status;
import java.io.IOException;
import java.io.InputStream;
import java.lang.ref.Reference;
import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class ArchitectureTest {
    private static final JavaClasses MAIN = new ClassFileImporter()
            .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
            .withImportOption(location -> !location.contains("-tests.jar"))
            .importPackages("io.rdmo");

    private static final DescribedPredicate<JavaClass> STATUS =
            type(Status.class).or(type(Status[].class));

    private static final String[] PURE = packages("memory cache request ops engine");

    /** The name of an internal package, or "api" or "embedded" for the two public ones. */
    private static String[] packages(String names) {
        return Stream.of(names.split(" "))
                .map(name -> switch (name) {
                    case "api" -> "io.rdmo";
                    case "embedded" -> "io.rdmo.worker";
                    default -> "io.rdmo.internal." + name + "..";
                })
                .toArray(String[]::new);
    }

    static List<Layer> layers() {
        return List.of(
                new Layer("mem-cache", "memory", "memory"),
                new Layer("mem-cache", "cache", "memory"),
                new Layer("ops", "request", "memory"),
                new Layer("ops", "ops", "memory cache request"),
                new Layer("ops", "engine", "memory cache request ops"),
                new Layer("fabric", "fabric", "memory"),
                new Layer("fabric", "link", "memory fabric"),
                new Layer("store", "os", "memory"),
                new Layer("store", "store", "memory request engine os"),
                new Layer("store", "queue", "memory request os store"),
                new Layer("store", "journal", "memory engine os store"),
                new Layer("client-api", "backend", "memory request ops os store queue"),
                new Layer("client-api", "protocol", "memory request link os store backend"),
                new Layer("client-api", "remote", "memory request fabric link os store backend protocol"),
                new Layer("client-api", "endpoint", "memory request ops store queue backend"),
                new Layer("client-api", "api", "memory request ops link os store queue backend remote endpoint"),
                new Layer("resp", "resp", "api"),
                new Layer("worker", "access", "link os store"),
                new Layer("worker", "exposed", "memory link protocol"),
                new Layer(
                        "worker",
                        "gateway",
                        "memory request fabric link os store queue backend protocol access exposed"),
                new Layer("worker", "respport", "link os store api resp access gateway"),
                new Layer("worker", "monitor", "request engine link os store queue"),
                new Layer(
                        "worker",
                        "worker",
                        "memory request engine link os store queue journal protocol exposed gateway monitor respport"),
                new Layer("worker", "embedded", "link api monitor respport worker"),
                new Layer("history", "history", "memory cache request ops engine os store queue journal worker"),
                new Layer(
                        "cli",
                        "cli",
                        "memory request ops link os store backend protocol remote api monitor respport worker history embedded"));
    }

    record Layer(String module, String name, String uses) {}

    /** The public {@link Status} is in {@code ops}, and any package may use it. */
    @ParameterizedTest
    @MethodSource("layers")
    void aPackageIsInItsModuleAndUsesOnlyThoseListed(Layer layer) {
        noClasses()
                .that()
                .resideInAnyPackage(packages(layer.name))
                .should()
                .dependOnClassesThat(resideInAnyPackage("io.rdmo..")
                        .and(not(resideInAnyPackage(packages(layer.name + " " + layer.uses))))
                        .and(not(STATUS)))
                .check(MAIN);
        assertThat(MAIN.that(resideInAnyPackage(packages(layer.name)).and(not(STATUS))))
                .allSatisfy(type -> assertThat(
                                type.getSource().orElseThrow().getUri().toString())
                        .containsAnyOf("/" + layer.module + "/target/", "/rdmo-" + layer.module + "/"));
    }

    @Test
    void everyPackageIsListedAndNoneIsInACycle() {
        String all = layers().stream().map(Layer::name).collect(Collectors.joining(" "));
        classes()
                .that()
                .resideOutsideOfPackages("io.rdmo.bench", "io.rdmo.examples")
                .should()
                .resideInAnyPackage(packages(all))
                .check(MAIN);
        slices().matching("io.rdmo.internal.(*)..").should().beFreeOfCycles().check(MAIN);
        slices().matching("io.rdmo.internal.(**)").should().beFreeOfCycles().check(MAIN);
    }

    @Test
    void onlyTheQueueAndTheBenchmarksPeerSeeChronicle() {
        noClasses()
                .that()
                .resideOutsideOfPackages("io.rdmo.internal.queue", "io.rdmo.bench")
                .should()
                .dependOnClassesThat()
                .resideInAPackage("net.openhft..")
                .check(MAIN);
    }

    @Test
    void onlyTheRespServerSeesNetty() {
        noClasses()
                .that()
                .resideOutsideOfPackage("io.rdmo.internal.resp")
                .should()
                .dependOnClassesThat()
                .resideInAPackage("io.netty..")
                .check(MAIN);
    }

    @Test
    void onlyTheMonitorSeesPrometheus() {
        noClasses()
                .that()
                .resideOutsideOfPackage("io.rdmo.internal.monitor")
                .should()
                .dependOnClassesThat()
                .resideInAPackage("io.prometheus..")
                .check(MAIN);
    }

    @Test
    void opsAndTheCacheUseNoFilesThreadsOrClock() {
        classes()
                .that()
                .resideInAnyPackage(PURE)
                .should()
                .onlyDependOnClassesThat(resideInAnyPackage(
                                "io.rdmo.internal..",
                                "java.lang",
                                "java.lang.foreign",
                                "java.lang.invoke",
                                "java.nio",
                                "java.util",
                                "java.util.function",
                                "java.util.stream",
                                "java.util.zip",
                                "org.jspecify.annotations")
                        // For reachabilityFence. The rest of its package follows the collector, and stays out.
                        .or(type(Reference.class))
                        .or(STATUS))
                .check(MAIN);
        noClasses()
                .that()
                .resideInAnyPackage(PURE)
                .should()
                .dependOnClassesThat()
                .haveNameMatching(
                        "java\\.lang\\.(Thread.*|Runtime|Process.*|IO|foreign\\.Linker)|java\\.util\\.(Date|Calendar|Timer|Random)")
                .orShould()
                .callMethod(System.class, "nanoTime")
                .orShould()
                .callMethod(System.class, "currentTimeMillis")
                .check(MAIN);
    }

    @Test
    void theLibraryNeverPrintsOrExits() {
        noClasses()
                .that()
                .resideOutsideOfPackages("io.rdmo.internal.cli..", "io.rdmo.bench", "io.rdmo.examples")
                .should()
                .accessField(System.class, "out")
                .orShould()
                .accessField(System.class, "err")
                .orShould()
                .callMethod(System.class, "exit", int.class)
                .orShould()
                .dependOnClassesThat()
                .haveFullyQualifiedName("java.lang.IO")
                .check(MAIN);
    }

    private static List<JavaClass> publicTypes() {
        return MAIN.that(resideInAnyPackage(packages("api embedded"))).stream()
                .filter(ArchitectureTest::isVisible)
                .toList();
    }

    private static boolean isVisible(JavaClass type) {
        return isVisible(type.getModifiers())
                && type.getEnclosingClass().map(ArchitectureTest::isVisible).orElse(true);
    }

    private static boolean isVisible(Set<JavaModifier> modifiers) {
        return modifiers.contains(JavaModifier.PUBLIC) || modifiers.contains(JavaModifier.PROTECTED);
    }

    /** What ships is kept for good, so a line of that file may be added, but never changed or removed. */
    @Test
    void thePublicSurfaceIsTheOneOnFile() throws IOException {
        List<String> surface = publicTypes().stream()
                .<Class<?>>map(JavaClass::reflect)
                .sorted(Comparator.comparing(Class::getName))
                .flatMap(ArchitectureTest::declarations)
                .toList();
        try (InputStream pinned = ArchitectureTest.class.getResourceAsStream("public-api.txt")) {
            assertThat(surface)
                    .containsExactlyElementsOf(
                            new String(pinned.readAllBytes(), UTF_8).lines().toList());
        }
    }

    private static Stream<String> declarations(Class<?> type) {
        String parents = Stream.concat(Stream.of(type.getGenericSuperclass()), Stream.of(type.getGenericInterfaces()))
                .filter(parent -> parent != null && !parent.equals(Object.class))
                .map(parent -> " : " + parent.getTypeName())
                .collect(Collectors.joining());
        Stream<String> members = Stream.concat(
                        Stream.of(type.getDeclaredFields()).map(Field::toGenericString),
                        Stream.concat(Stream.of(type.getDeclaredConstructors()), Stream.of(type.getDeclaredMethods()))
                                .map(Executable::toGenericString))
                .filter(member -> member.startsWith("public ") || member.startsWith("protected "))
                .map(member -> "    " + withoutPackages(member.replace(type.getName() + ".", "")))
                .sorted();
        return Stream.concat(Stream.of(withoutPackages(type.toGenericString() + parents)), members);
    }

    private static String withoutPackages(String declaration) {
        return declaration.replaceAll("\\b([a-z]+\\.)+(?=[A-Z])", "");
    }

    @Test
    void aPublicSignatureNamesOnlyPublicTypesAndTheJdks() {
        List<JavaClass> surface = publicTypes();
        for (JavaClass type : surface) {
            List<JavaClass> named = new ArrayList<>(type.getAllRawSuperclasses());
            named.addAll(type.getAllRawInterfaces());
            for (JavaMember member : type.getMembers()) {
                if (isVisible(member.getModifiers())) {
                    named.addAll(member.getAllInvolvedRawTypes());
                }
            }
            type.getCodeUnits()
                    .forEach(code ->
                            named.addAll(isVisible(code.getModifiers()) ? code.getExceptionTypes() : List.of()));
            assertThat(named)
                    .as("named by %s", type.getName())
                    .map(JavaClass::getBaseComponentType)
                    .allMatch(other ->
                            other.isPrimitive() || other.getName().startsWith("java.") || surface.contains(other));
        }
    }
}
