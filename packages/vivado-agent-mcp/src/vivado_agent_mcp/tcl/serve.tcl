# The tool's side of a session. Plain Tcl 8.5, which Vivado embeds up to 2022.2.
#
# A request is one line: ::agent::run TOKEN HEX. The token is new each time, so no output can
# imitate the frame around it.

namespace eval ::agent {
    variable channel stdout
    catch {fconfigure stdout -encoding utf-8}
    catch {fconfigure stderr -encoding utf-8}
}

proc ::agent::frame {token kind {data ""}} {
    variable channel
    # Hex doubles the size, and the reader takes lines of bounded length.
    binary scan [encoding convertto utf-8 $data] H* hex
    set at 0
    while {$at == 0 || $at < [string length $hex]} {
        puts $channel "<<$token:$kind>>[string range $hex $at [expr {$at + 32767}]]"
        incr at 32768
    }
}

proc ::agent::run {token {hex ""}} {
    variable channel
    set script [encoding convertfrom utf-8 [binary format H* $hex]]
    frame $token begin
    # On a socket, a second small write would wait 40 ms for the first to be acknowledged.
    if {$channel eq "stdout"} {flush stdout}
    set failed [expr {[catch {uplevel #0 $script} result] == 1}]
    catch {flush stderr}
    frame $token result $result
    frame $token [expr {$failed ? "error" : "ok"}]
    flush $channel
}

# For a tool with no prompt on stdin: connect to the server, and answer until it hangs up.
proc ::agent::connect {} {
    variable channel [socket 127.0.0.1 $::env(AGENT_PORT)]
    fconfigure $channel -encoding utf-8 -translation lf
    puts $channel $::env(AGENT_SESSION)
    flush $channel

    rename ::puts ::agent::puts_directly
    proc ::puts {args} {
        set options {}
        if {[llength $args] > 1 && [lindex $args 0] eq "-nonewline"} {
            set options -nonewline
            set args [lrange $args 1 end]
        }
        if {[llength $args] == 1 || [lindex $args 0] in {stdout stderr}} {
            set args [list $::agent::channel [lindex $args end]]
        }
        ::agent::puts_directly {*}$options {*}$args
    }

    while {[gets $channel request] >= 0} {
        uplevel #0 $request
    }
}
