import java.io.*;
import java.lang.reflect.InvocationTargetException;
import java.net.*;
import java.nio.file.*;
import java.util.*;

/** Compiles the controllers, and runs each line of `runs` with classes that are loaded afresh. */
public class Driver {
    public static void main(String[] sources) throws Exception {
        List<String> arguments = new ArrayList<>(List.of("-nowarn", "-XDstringConcat=inline", "-d", "classes"));
        arguments.addAll(List.of(sources));
        if (javax.tools.ToolProvider.getSystemJavaCompiler().run(null, null, null, arguments.toArray(new String[0])) != 0) {
            System.exit(1);
        }
        PrintStream report = System.out;
        System.setErr(new PrintStream(OutputStream.nullOutputStream()));
        URL[] path = {Path.of("classes").toUri().toURL()};
        for (String run : Files.readAllLines(Path.of("runs"))) {
            String[] parts = run.split(":");
            ByteArrayOutputStream output = new ByteArrayOutputStream();
            System.setIn(new ByteArrayInputStream(parts[1].replace(',', '\n').getBytes()));
            System.setOut(new PrintStream(output));
            String ending = "finished";
            try (URLClassLoader loader = new URLClassLoader(path, null)) {
                loader.setDefaultAssertionStatus(true);
                loader.loadClass(parts[0]).getMethod("main", String[].class).invoke(null, (Object) new String[0]);
            } catch (InvocationTargetException | ExceptionInInitializerError wrapped) {
                Throwable cause = wrapped.getCause();
                ending = (cause instanceof ExceptionInInitializerError ? cause.getCause() : cause).getClass().getSimpleName();
            } catch (AssertionError inInitialiser) {
                ending = "AssertionError";
            }
            report.println(ending + ":" + output.toString().replace('\n', '|'));
        }
    }
}
