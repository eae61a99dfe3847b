package io.rdmo.internal.cli;

import java.io.IOException;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassFileVersion;
import java.lang.classfile.ClassHierarchyResolver;
import java.lang.classfile.ClassModel;
import java.lang.classfile.ClassTransform;
import java.lang.classfile.CodeTransform;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;

/**
 * What {@code bin/build} runs on its copy of picocli, which is compiled for Java 5. The start-up cache of JDK 25 leaves
 * out such classes, and all that extend them, so each command would load and verify some 170. This gives them the stack
 * maps and version of Java 6, and the same instructions.
 */
final class OldClasses {
    private static final String NOTICE = """
            rdmo's build has added stack maps to the classes of this jar, and raised their version to that of Java 6,
            so that a start-up cache can hold them. Their instructions are the same.
            """;

    private static final ClassFile FORMAT = ClassFile.of(
            ClassFile.StackMapsOption.GENERATE_STACK_MAPS,
            ClassFile.ClassHierarchyResolverOption.of(
                    ClassHierarchyResolver.ofResourceParsing(ClassLoader.getSystemClassLoader())));

    /** Only a method that is built again gets stack maps. */
    private static final ClassTransform RENEWAL = ClassTransform.transformingMethodBodies(CodeTransform.ACCEPT_ALL);

    private OldClasses() {}

    /** Takes a jar to change, whose classes are also on the class path. */
    static void main(String[] arguments) throws IOException {
        try (FileSystem jar = FileSystems.newFileSystem(Path.of(arguments[0]));
                Stream<Path> files = Files.walk(jar.getPath("/"))) {
            for (Path file :
                    files.filter(each -> each.toString().endsWith(".class")).toList()) {
                ClassModel model = FORMAT.parse(file);
                if (model.majorVersion() < ClassFile.JAVA_6_VERSION) {
                    Files.write(file, renew(model));
                }
            }
            Files.writeString(jar.getPath("META-INF/NOTICE-rdmo"), NOTICE);
        }
    }

    private static byte[] renew(ClassModel old) {
        ClassTransform version = (builder, element) -> builder.with(
                element instanceof ClassFileVersion ? ClassFileVersion.of(ClassFile.JAVA_6_VERSION, 0) : element);
        return FORMAT.transformClass(old, version.andThen(RENEWAL));
    }
}
