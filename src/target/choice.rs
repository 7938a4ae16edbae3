//! How each compiler setting is chosen: the options, then compiled code, then the module, then a default.

use super::{
    BUILT_IN_RELEASE, Basis, Chosen, CovFlag, IrOptions, ModuleFacts, Producer, Release, Target, Toolchain,
};

const DEFAULT_PROCESSOR: &str = "gfx90a";
const DEFAULT_OPT_LEVEL: u8 = 2;

impl<T> Chosen<T> {
    /// Compiled code knows better than the module, but not better than the user.
    fn unless_built_with(self, value: Option<T>) -> Self {
        value.filter(|_| self.from != Basis::Option).map_or(self, |value| Self { value, from: Basis::Object })
    }

    fn first_of(option: Option<T>, module: Option<T>, default: T) -> Self {
        match (option, module) {
            (Some(value), _) => Self { value, from: Basis::Option },
            (None, Some(value)) => Self { value, from: Basis::Module },
            (None, None) => Self { value: default, from: Basis::Default },
        }
    }
}

impl Toolchain {
    /// Remarks on the choice go to `notes`.
    pub fn choose(
        options: &IrOptions,
        module: &ModuleFacts,
        notes: &mut Vec<String>,
    ) -> Result<Self, String> {
        if let Some(level @ 4..) = options.opt_level {
            return Err(format!("there is no optimization level {level}; llc has 0 to 3"));
        }
        let llvm = choose_release(options, module, notes)?;
        let release = Release::nearest(llvm.value);
        let cpu = choose_target(options, module, notes);
        let cov = choose_cov(options, module, llvm.value, notes)?;
        let is_supported = release.supports(&cpu.value.processor);
        if !is_supported {
            notes.push(format!(
                "LLVM {} does not support {}, so no size is called exact",
                llvm.value, cpu.value.processor
            ));
        }
        let guess = |bytes| if release.guesses_end_with_cov5 && cov.value >= 5 { 0 } else { bytes };
        Ok(Self {
            opt_level: Chosen::first_of(
                options.opt_level,
                module.unoptimized.then_some(0),
                DEFAULT_OPT_LEVEL,
            ),
            wave_size: choose_wave_size(options, module, &cpu.value)?,
            external_call_bytes: options.external_call_bytes.unwrap_or(guess(release.external_call_bytes)),
            dynamic_alloca_bytes: options.dynamic_alloca_bytes.unwrap_or(guess(release.dynamic_alloca_bytes)),
            is_approximate: !is_supported
                || is_fork(options, module)
                || module.target.as_ref().is_some_and(|own| own.processor != cpu.value.processor),
            llvm,
            cpu,
            cov,
        })
    }
}

fn is_fork(options: &IrOptions, module: &ModuleFacts) -> bool {
    let built_by = options.built_as.as_ref().and_then(|build| build.producer.as_ref());
    options.llvm.is_none()
        && options.compiler.is_none()
        && built_by.or(module.producer.as_ref()).is_some_and(Producer::is_amd_fork)
}

fn choose_release(
    options: &IrOptions,
    module: &ModuleFacts,
    notes: &mut Vec<String>,
) -> Result<Chosen<u32>, String> {
    let produced_by = module.producer.as_ref().and_then(|producer| producer.release);
    let built_by = options.built_as.as_ref().and_then(|build| build.producer.as_ref()?.release);
    let mut llvm = Chosen::first_of(options.llvm, produced_by, BUILT_IN_RELEASE).unless_built_with(built_by);
    if let Some(actual) = options.compiler.as_ref().filter(|_| options.llvm.is_none()) {
        llvm = actual.clone();
    }
    if let Some(actual) = options.compiler.as_ref().filter(|actual| actual.value != llvm.value) {
        notes.push(format!(
            "the model is LLVM {}, as asked, but the compiler is LLVM {}",
            llvm.value, actual.value
        ));
    }
    let (number, modelled) = (llvm.value, Release::nearest(llvm.value).number);
    if number < modelled && llvm.from == Basis::Option {
        return Err(format!("LLVM {number} is not modelled: --llvm takes {modelled} or later"));
    }
    if number != modelled {
        notes.push(format!(
            "LLVM {number} has not been measured and is modelled as {modelled}, so no size is called exact"
        ));
    }
    if is_fork(options, module) {
        notes.push(format!("AMD's fork of LLVM {number} can differ from the release that is modelled, so no size is called exact"));
    }
    Ok(llvm)
}

fn choose_target(options: &IrOptions, module: &ModuleFacts, notes: &mut Vec<String>) -> Chosen<Target> {
    // A bundle also names the features, which its modules need not.
    let own = options.wrapped_for.clone().or_else(|| module.target.clone());
    let fallback = options.fallback_cpu.clone().unwrap_or_else(|| Target::new(DEFAULT_PROCESSOR));
    let built_for = options.built_as.as_ref().and_then(|build| build.target.clone());
    let mut cpu = Chosen::first_of(options.cpu.clone(), own.clone(), fallback).unless_built_with(built_for);
    match own {
        Some(own) if cpu.value.selects(&own) && cpu.from != Basis::Object => cpu.value = own,
        Some(own) if own.processor != cpu.value.processor => {
            notes.push(format!(
                "the module was made for {own}, and llc compiles each function for its own target-cpu"
            ));
        }
        _ => {}
    }
    if !cpu.value.is_known() {
        let (name, nearest) = (&cpu.value.processor, cpu.value.modelled_processor());
        notes.push(format!("unknown processor {name} is modelled as {nearest}, so no size is called exact"));
    }
    cpu
}

fn choose_cov(
    options: &IrOptions,
    module: &ModuleFacts,
    llvm: u32,
    notes: &mut Vec<String>,
) -> Result<Chosen<u32>, String> {
    let release = Release::nearest(llvm);
    let is_read = match release.cov_flag {
        CovFlag::Ignored => false,
        CovFlag::OldName => module.cov_has_old_name,
        CovFlag::EitherName => true,
    };
    // Where llc reads no flag, the front end that wrote one passes the same version as an option.
    let is_own_compiler = options.llvm.is_none()
        && module.producer.as_ref().is_some_and(|producer| producer.release == Some(llvm));
    let flag = module.cov.filter(|_| is_read || is_own_compiler);
    let cov = Chosen::first_of(options.cov, flag, release.default_cov)
        .unless_built_with(options.built_as.as_ref().map(|build| build.cov));
    if let Some(stated) = module.cov.filter(|&stated| cov.from == Basis::Default && stated != cov.value) {
        notes.push(format!("llc {llvm} ignores the module's flag for code object version {stated}; pass --cov {stated} if your build sets it"));
    }
    if !release.covs.contains(&cov.value) {
        let accepted = release.covs.iter().map(u32::to_string).collect::<Vec<_>>().join(", ");
        let message = format!("LLVM {llvm} has no code object version {}; it has {accepted}", cov.value);
        if cov.from == Basis::Option {
            return Err(message);
        }
        notes.push(message);
    }
    Ok(cov)
}

fn choose_wave_size(
    options: &IrOptions,
    module: &ModuleFacts,
    target: &Target,
) -> Result<Chosen<u32>, String> {
    let default = target.hardware().default_wave_size;
    let is_possible = |size: &u32| *size == default || *size == 64;
    match options.wave_size.filter(|size| !is_possible(size)) {
        Some(size) => Err(format!("{} has no wave size {size}", target.processor)),
        None => {
            let built_with = options.built_as.as_ref().and_then(|build| build.wave_size).filter(is_possible);
            Ok(Chosen::first_of(options.wave_size, module.wave_size.filter(is_possible), default)
                .unless_built_with(built_with))
        }
    }
}
