    // The driver. It gets at the program by reflection, so that private members are no obstacle.

    record Read(String source, String value) {}

    record Step(long repeats, List<Read> reads, StringBuilder output, Map<String, Long> values) {}

    static final long SECONDS = 10;
    static final List<Step> steps = new ArrayList<>();
    static final ByteArrayOutputStream output = new ByteArrayOutputStream();
    static final PrintStream errors = System.err;
    static final Map<String, String> lastValues = new HashMap<>();
    static final Map<String, Supplier<Object>> places = new HashMap<>();
    static final Map<String, Map.Entry<Object, Field>> fields = new HashMap<>();
    static final Map<Class<?>, Object> instances = new LinkedHashMap<>();
    /** The requests of the step that are still to come. */
    static final List<Read> pending = new LinkedList<>();
    static int at;
    static long repeatsDone, roundsDone, stepsDone;
    static volatile long deadline = Long.MAX_VALUE;

    static void step(long repeats) {
        steps.add(new Step(repeats, new ArrayList<>(), new StringBuilder(), new LinkedHashMap<>()));
    }

    static void reads(String source, String value) { steps.get(steps.size() - 1).reads.add(new Read(source, value)); }

    static void prints(String line) { steps.get(steps.size() - 1).output.append(line); }

    static void shows(String condition, long value) { steps.get(steps.size() - 1).values.put(condition, value); }

    static void end(int status, String why) {
        errors.println((status == 0 ? "passed: " : "FAILED: ") + PROPERTY + ": " + why + " (step " + stepsDone + ")");
        errors.flush();
        Runtime.getRuntime().halt(status);
    }

    static int following() {
        if (repeatsDone + 1 < steps.get(at).repeats) return at;
        return at + 2 == steps.size() && roundsDone + 1 < ROUNDS ? LOOP_START : at + 1;
    }

    static void compare(Step step) {
        for (Map.Entry<String, Long> it : step.values.entrySet())
            if (condition(it.getKey()) != it.getValue()) end(0, "the run has another value of " + it.getKey());
        String printed = output.toString(StandardCharsets.UTF_8).replaceAll("\\s", "");
        if (!printed.equals(step.output.toString().replaceAll("\\s", ""))) end(0, "the run prints something else");
    }

    static synchronized void endStep() {
        if (COMPARES) compare(steps.get(at));
        output.reset();
        int next = following();
        boolean isRepeat = repeatsDone + 1 < steps.get(at).repeats;
        if (!isRepeat && next <= at) roundsDone++;
        repeatsDone = isRepeat ? repeatsDone + 1 : 0;
        at = next;
        if (steps.get(at).repeats == 0)
            end(COMPARES ? 1 : 0, COMPARES ? "the run is still that of the trace" : "no error is reached");
        stepsDone++;
        pending.clear();
        pending.addAll(steps.get(at).reads);
        deadline = System.currentTimeMillis() + 1000 * SECONDS;
    }

    /** The program has ended, or it hangs. */
    static void stop() {
        endStep();
        end(0, "the run ends before the trace does");
    }

    /** The step's next value of a source, or else that of the next step. */
    static String read(String source) {
        for (int tries = 0; tries < 2; tries++) {
            for (Iterator<Read> all = pending.iterator(); all.hasNext(); ) {
                Read it = all.next();
                if (it.source.equals(source)) {
                    all.remove();
                    lastValues.put(source, it.value);
                    return it.value;
                }
            }
            if (tries == 0) endStep();
        }
        return lastValues.get(source);
    }

    static class Keyboard extends InputStream {
        ByteArrayInputStream rest = new ByteArrayInputStream(new byte[0]);

        boolean fill() {
            String text = rest.available() > 0 ? "" : SELF.read("<stdin>");
            if (text != null && !text.isEmpty()) rest = new ByteArrayInputStream(text.getBytes(StandardCharsets.UTF_8));
            return text != null;
        }

        @Override public int read() { return fill() ? rest.read() : -1; }

        @Override public int read(byte[] into, int start, int most) { return fill() ? rest.read(into, start, most) : -1; }
    }

    static long wf_wrap(long value, int bits, int isSigned) {
        return isSigned != 0 ? value << 64 - bits >> 64 - bits : value << 64 - bits >>> 64 - bits;
    }

    static Object parse(Class<?> type, String text) {
        if (type == boolean.class || type == Boolean.class) return text.equals("true");
        if (type == byte.class || type == Byte.class) return Byte.valueOf(text);
        if (type == short.class || type == Short.class) return Short.valueOf(text);
        if (type == char.class || type == Character.class) return (char) Integer.parseInt(text);
        if (type == int.class || type == Integer.class) return Integer.valueOf(text);
        if (type == long.class || type == Long.class) return Long.valueOf(text);
        for (Object constant : type.isEnum() ? type.getEnumConstants() : new Object[0])
            if (((Enum<?>) constant).name().equals(text)) return constant;
        return text.intern();
    }

    static String show(Object value) {
        return value instanceof Enum<?> it ? it.name() : value instanceof Character it ? "" + (int) it : "" + value;
    }

    static List<Class<?>> classes() {
        List<Class<?>> all = new ArrayList<>();
        for (String name : CLASSES) {
            try {
                all.add(Class.forName(name, false, SELF.class.getClassLoader()));
            } catch (ClassNotFoundException gone) {
                if (all.isEmpty()) throw new IllegalStateException(gone);
            }
        }
        return all;
    }

    /** Those of an object, or the static ones of a class. */
    static List<Field> fieldsOf(Object owner) {
        List<Field> all = new ArrayList<>();
        Class<?> type = owner instanceof Class<?> it ? it : owner.getClass();
        for (; type != null && List.of(CLASSES).contains(type.getName()); type = type.getSuperclass())
            for (Field field : type.getDeclaredFields())
                if (Modifier.isStatic(field.getModifiers()) == owner instanceof Class && field.trySetAccessible()) all.add(field);
        return all;
    }

    static Object get(Object owner, Field field) {
        try {
            return field.get(owner);
        } catch (IllegalAccessException cause) {
            throw new IllegalStateException(cause);
        }
    }

    /** The objects that the running methods refer to, if the JVM tells. */
    static List<Object> locals() {
        List<Object> all = new ArrayList<>();
        try {
            Class<?> live = Class.forName("java.lang.LiveStackFrame");
            Method walker = live.getMethod("getStackWalker"), getLocals = live.getMethod("getLocals");
            if (!walker.trySetAccessible() || !getLocals.trySetAccessible()) return all;
            for (Object frame : ((StackWalker) walker.invoke(null)).<List<?>>walk(Stream::toList))
                all.addAll(0, Arrays.asList((Object[]) getLocals.invoke(frame)));
        } catch (ReflectiveOperationException cause) {
            errors.println("cannot see the variables of main: " + cause);
        }
        return all;
    }

    /** The program's classes, and all objects and arrays that they or its methods lead to. */
    static List<Object> owners() {
        List<Object> all = new ArrayList<>(instances.values());
        all.addAll(classes());
        all.addAll(locals());
        all.removeIf(Objects::isNull);
        Set<Object> seen = Collections.newSetFromMap(new IdentityHashMap<>());
        seen.addAll(all);
        for (int next = 0; next < all.size(); next++) {
            Object owner = all.get(next);
            List<Object> held = new ArrayList<>(owner instanceof Object[] it ? Arrays.asList(it) : List.of());
            for (Field field : fieldsOf(owner)) held.add(get(owner, field));
            for (Object it : held) if (it != null && seen.add(it)) all.add(it);
        }
        return all;
    }

    /** Follows the names and indices of a path. Null if the owner has no such place. */
    static Supplier<Object> follow(String path, Object owner, List<String> parts) {
        Supplier<Object> place = null;
        for (String part : parts) {
            Object outer = place == null ? owner : place.get();
            if (outer == null) return null;
            if (Character.isDigit(part.charAt(0))) {
                if (!outer.getClass().isArray() || Array.getLength(outer) <= Integer.parseInt(part)) return null;
                place = () -> Array.get(outer, Integer.parseInt(part));
                continue;
            }
            Field field = fieldsOf(outer).stream().filter(it -> it.getName().equals(part)).findFirst().orElse(null);
            if (field == null) return null;
            fields.put(path, Map.entry(outer, field));
            place = () -> get(outer, field);
        }
        return place;
    }

    /** A path such as `pumps[2].state`. Its first name may be that of a local, which has none at run time. */
    static Supplier<Object> place(String path) {
        if (places.containsKey(path)) return places.get(path);
        List<String> parts = List.of(path.split("[.\\[\\]]+"));
        for (int skipped = 0; skipped < Math.min(2, parts.size()); skipped++)
            for (Object owner : owners()) {
                Supplier<Object> found = follow(path, owner, parts.subList(skipped, parts.size()));
                if (found != null) return places.computeIfAbsent(path, it -> found);
            }
        end(2, "the test cannot find " + path);
        return null;
    }

    /** A text or an enum constant has its position in SYMBOLS, from 1 on. */
    static long value(String path) {
        Object value = place(path).get();
        if (value == null) return 0;
        if (value instanceof Boolean it) return it ? 1 : 0;
        if (value instanceof Character it) return it;
        if (value instanceof Number it) return it.longValue();
        return List.of(SYMBOLS).contains(show(value)) ? List.of(SYMBOLS).indexOf(show(value)) + 1 : SYMBOLS.length + 1;
    }

    static void supply(String path) throws IllegalAccessException {
        String text = read(path);
        place(path);
        Field field = fields.get(path).getValue();
        field.set(fields.get(path).getKey(), parse(field.getType(), text));
    }

    /** A method that the platform calls, with its object. */
    record Entry(Object owner, Method method) {
        static Entry of(String name, int parameters) throws ReflectiveOperationException {
            for (Class<?> type : classes()) {
                List<Method> all = new ArrayList<>();
                for (Class<?> it = type; it != null; it = it.getSuperclass()) all.addAll(List.of(it.getDeclaredMethods()));
                all.addAll(List.of(type.getMethods()));
                for (Method method : all)
                    if (method.getName().equals(name) && method.getParameterCount() == parameters && method.trySetAccessible())
                        return new Entry(Modifier.isStatic(method.getModifiers()) ? null : instance(type), method);
            }
            throw new NoSuchMethodException(name);
        }

        static Object instance(Class<?> type) throws ReflectiveOperationException {
            for (Object known : owners()) if (type.isInstance(known)) return known;
            Constructor<?> constructor = type.getDeclaredConstructor();
            constructor.setAccessible(true);
            instances.put(type, constructor.newInstance());
            return instances.get(type);
        }

        Object call(String... sources) throws ReflectiveOperationException {
            Object[] arguments = new Object[sources.length];
            for (int at = 0; at < sources.length; at++) arguments[at] = parse(method.getParameterTypes()[at], read(sources[at]));
            return method.invoke(owner, arguments);
        }

        void scan(String... sources) throws ReflectiveOperationException {
            Object result = call(sources);
            if (method.getReturnType() != void.class) System.out.println(show(result));
        }
    }

    static void runMain() throws ReflectiveOperationException {
        Method main = classes().get(0).getDeclaredMethod("main", String[].class);
        main.setAccessible(true);
        main.invoke(null, (Object) new String[0]);
    }

    public static void main(String[] arguments) throws Exception {
        // The JVM shows the variables of main only with this option.
        if (NEEDS_LOCALS && !Object.class.getModule().isOpen("java.lang", SELF.class.getModule())) {
            String java = ProcessHandle.current().info().command().orElse("java");
            System.exit(new ProcessBuilder(java, "-Xint", "--add-opens", "java.base/java.lang=ALL-UNNAMED", "-cp",
                System.getProperty("java.class.path"), SELF.class.getName()).inheritIO().start().waitFor());
        }
        SELF.class.getClassLoader().setDefaultAssertionStatus(true);
        trace();
        System.setIn(new Keyboard());
        System.setOut(new PrintStream(output, true, StandardCharsets.UTF_8));
        Runtime.getRuntime().addShutdownHook(new Thread(SELF::stop));
        deadline = System.currentTimeMillis() + 1000 * SECONDS;
        new Timer(true).schedule(new TimerTask() {
            @Override public void run() { if (System.currentTimeMillis() > deadline) stop(); }
        }, 1000, 1000);
        try {
            run();
        } catch (ReflectiveOperationException | LinkageError failure) {
            Throwable cause = failure.getCause() == null ? failure : failure.getCause();
            cause.printStackTrace(errors);
            end(1, "the run ends in " + cause);
        }
        stop();
    }
}
