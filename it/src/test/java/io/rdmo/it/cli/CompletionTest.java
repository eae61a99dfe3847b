package io.rdmo.it.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class CompletionTest extends ShellTest {
    @Test
    void bashCompletesCommandsOptionsAndFiles() throws Exception {
        Files.createFile(scratch.resolve("my-token"));
        Files.writeString(scratch.resolve("press-tab"), """
                source <(rdmo completion)
                read -r _ _ function _ < <(complete -p rdmo | sed 's/-o [a-z]* //g')
                # It works only while readline is completing.
                compopt() { :; }
                for COMP_LINE in 'rdmo reg' 'rdmo region cr' 'rdmo worker --ret' 'rdmo send --token-file my-'; do
                  read -ra COMP_WORDS <<<"$COMP_LINE"
                  COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
                  "$function"
                  echo "${COMPREPLY[@]}"
                done
                """);

        assertThat(shell.quietly("bash press-tab").lines().map(String::strip))
                .containsExactly("region", "create", "--retain", "my-token");
    }
}
