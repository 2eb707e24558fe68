# The simulation commands of xsim and Vivado.
set standin(plusargs) [lassign $argv standin(python) standin(program) script standin(snapshot)]
array set standin {file "" logged ""}

proc standin {args} {
    exec $::standin(python) $::standin(program) {*}$args >@ stdout 2>@ stderr
}
proc open_project {args} {set ::standin(project) [lindex $args end]}
proc current_fileset {option} {return sim_1}
proc set_property {args} {
    if {[lindex $args 0] eq "top"} {set ::standin(top) [lindex $args 1]}
}
proc launch_simulation {} {
    standin launch $::standin(project) $::standin(top)
    set ::standin(snapshot) behav
}
proc get_objects {option pattern} {return [list $pattern]}
proc open_vcd {name} {set ::standin(file) $name}
proc log_vcd {objects} {set ::standin(logged) $::standin(file)}
proc close_vcd {} {}
proc run {time} {standin kernel $::standin(logged) $time $::standin(snapshot) {*}$::standin(plusargs)}
proc quit {} {exit}

source $script
