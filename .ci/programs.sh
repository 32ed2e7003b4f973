# Sourced by .ci/run: installs the programs that are missing or too old. Those not from Debian go into "$work".

from_debian() {
    local as_root
    as_root=$([ "$(id -u)" = 0 ] || echo sudo)
    $as_root apt-get update -qq
    $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "$@" >/dev/null
}

from_conda_forge() { micromamba create -q -y -p "$work/$1" --override-channels -c conda-forge "$1=$2"; }

# Succeeds if the first version number that a command prints is at least the wanted one.
at_least() {
    local wanted=$1 found
    shift
    found=$("$@" 2>/dev/null | grep -oE '[0-9]+(\.[0-9]+)*' | sed -n 1p) || return
    printf '%s\n' "$wanted" "$found" | sort -C -V
}

command -v chromium >/dev/null || from_debian chromium
command -v firefox-esr >/dev/null || from_debian firefox-esr
if ! command -v geckodriver >/dev/null; then  # Debian has none
    from_conda_forge geckodriver 0.37
    export PATH="$PATH:$work/geckodriver/bin"
fi

if ! at_least 26 node --version; then
    from_conda_forge nodejs 26
    export PATH="$work/nodejs/bin:$PATH"
fi

# uv would download the interpreter itself, but not every machine reaches the host that it uses.
python=$(cat .python-version)
if ! "python$python" --version &>/dev/null && command -v micromamba >/dev/null; then
    from_conda_forge python "$python"
    export PATH="$PATH:$work/python/bin"
fi

# Neither Debian nor conda-forge has Maven 3.10, so Debian's Maven fetches it from its makers.
if ! at_least 3.10 mvn --version; then
    from_debian maven
    maven=3.10.3
    (cd "$work" && /usr/bin/mvn -B -q dependency:copy -DoutputDirectory=. \
        -Dartifact="org.apache.maven:apache-maven:$maven:tar.gz:bin")
    tar -xzf "$work/apache-maven-$maven-bin.tar.gz" -C "$work"
    export PATH="$work/apache-maven-$maven/bin:$PATH"
fi

if ! at_least 25 "${JAVA_HOME:+$JAVA_HOME/bin/}java" --version; then
    if command -v micromamba >/dev/null; then
        from_conda_forge openjdk 25
        export JAVA_HOME="$work/openjdk/lib/jvm"
        if [ -f /etc/ssl/certs/java/cacerts ]; then  # trust what the system trusts
            export MAVEN_OPTS="-Djavax.net.ssl.trustStore=/etc/ssl/certs/java/cacerts ${MAVEN_OPTS:-}"
        fi
    else
        from_debian openjdk-25-jre-headless  # from Debian 13 on
        JAVA_HOME="/usr/lib/jvm/java-25-openjdk-$(dpkg --print-architecture)"
        export JAVA_HOME
    fi
    export PATH="$JAVA_HOME/bin:$PATH"
fi
